//! Where the result goes. It is drafted in a temporary file, and published only when complete.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, IsTerminal, Seek};
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::interrupt::DoomedPath;

pub struct Destination {
    name: String,
    existing: Option<Metadata>,
    target: Target,
}

enum Target {
    /// A regular file, which the draft replaces.
    File(PathBuf),
    /// Standard output, a pipe or a device, which gets a copy of the draft.
    Stream(File),
}

impl Destination {
    /// Looks at `path`, or at standard output for `-`, and changes nothing.
    pub fn find(path: &Path) -> Result<Self> {
        let is_stdout = path.as_os_str() == "-";
        let name = if is_stdout { "standard output".into() } else { format!("{path:?}") };
        let (target, existing) =
            inspect(path, is_stdout).with_context(|| format!("cannot write {name}"))?;
        Ok(Self { name, existing, target })
    }

    /// For messages.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether this is the regular file `other`, under any name.
    pub fn is(&self, other: &Metadata) -> bool {
        let identity = |file: &Metadata| (file.dev(), file.ino());
        other.is_file() && self.existing.as_ref().map(identity) == Some(identity(other))
    }

    pub fn start_draft(self) -> Result<Draft> {
        let failure = format!("cannot write {}", self.name);
        let started = match self.target {
            Target::Stream(stream) => tempfile::tempfile().map(|file| (file, Plan::Copy(stream))),
            Target::File(path) => draft_beside(&path, self.existing)
                .map(|(file, draft)| (file, Plan::Rename { draft, path })),
        };
        let (file, plan) = started.with_context(|| failure.clone())?;
        Ok(Draft { failure, file, plan })
    }
}

fn inspect(path: &Path, is_stdout: bool) -> Result<(Target, Option<Metadata>)> {
    let stream: File = match fs::metadata(path) {
        _ if is_stdout => io::stdout().as_fd().try_clone_to_owned()?.into(),
        // A symbolic link stays, and what it points to is replaced.
        Ok(file) if file.is_file() => return Ok((Target::File(path.canonicalize()?), Some(file))),
        Ok(_) => File::options().write(true).open(path)?,
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            return Ok((Target::File(std::path::absolute(path)?), None));
        }
        Err(error) => return Err(error.into()),
    };
    ensure!(!stream.is_terminal(), "it is a terminal; redirect it, or name a file");
    let metadata = stream.metadata()?;
    Ok((Target::Stream(stream), Some(metadata)))
}

/// In the same folder, since only there is a rename sure to be atomic.
fn draft_beside(path: &Path, existing: Option<Metadata>) -> io::Result<(File, DoomedPath)> {
    let folder = path.parent().unwrap_or(path);
    let (file, draft) = DoomedPath::create(|| {
        let mut builder = tempfile::Builder::new();
        builder.prefix(".speech-privacy-").permissions(Permissions::from_mode(0o666));
        // Its own message would name the temporary file, which the user never asked for.
        builder.tempfile_in(folder).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => io::Error::other("its folder does not exist"),
            kind => kind.into(),
        })
    })?;
    if let Some(existing) = existing {
        // Some file systems have no permissions to keep.
        let _ = file.set_permissions(existing.permissions());
    }
    Ok((file, draft))
}

/// The result while it is being written. Dropping it leaves the destination as it was.
pub struct Draft {
    failure: String,
    file: File,
    plan: Plan,
}

enum Plan {
    Rename { draft: DoomedPath, path: PathBuf },
    Copy(File),
}

impl Draft {
    pub(super) fn file(&self) -> &File {
        &self.file
    }

    /// The start of a message about this output.
    pub(super) fn failure(&self) -> String {
        self.failure.clone()
    }

    pub fn publish(self) -> Result<()> {
        let Self { failure, mut file, plan } = self;
        match plan {
            // Some file systems report a full disk only on a sync.
            Plan::Rename { draft, path } => {
                file.sync_all().and_then(|()| fs::rename(&*draft, path))
            }
            Plan::Copy(mut stream) => {
                file.rewind().and_then(|()| io::copy(&mut file, &mut stream)).map(drop)
            }
        }
        .context(failure)
    }
}
