//! What an archive was begun with, and whether a later run goes with it.

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};
use speech_privacy_anonymizer as anonymizer;

use crate::job::Observer;
use crate::options::{Options, properties};
use crate::processor::Processor;

pub const FORMAT_VERSION: u64 = 2;
/// These may differ between the machines that share a folder.
const LOCAL_PROPERTIES: [&str; 5] = ["model", "batch", "batch-wait", "backend", "onnxruntime-path"];

/// A JSON object, so that a release can add fields and properties.
#[derive(Clone, PartialEq)]
pub struct Settings(pub Value);

fn fields(object: &Value) -> impl Iterator<Item = (&str, &Value)> {
    object.as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), value))
}

/// Numbers are held as 32-bit floats, and have been written with more digits and with fewer.
fn is_same(one: &Value, other: &Value) -> bool {
    let number = |value: &Value| value.as_str()?.parse::<f32>().ok();
    one == other || (number(one).is_some() && number(one) == number(other))
}

impl Settings {
    pub fn new(processor: &Processor, keeps_names: bool) -> Self {
        let (mut all, options) = (processor.settings(), processor.options());
        all["defaults"] = properties(&anonymizer::Settings::of(options.settings.method));
        all["built_in_model"] = match all["properties"]["model"].as_str() {
            None => json!("default"),
            Some("studio") => json!("studio"),
            Some(_) => Value::Null,
        };
        for field in ["properties", "defaults"] {
            let properties = all[field].as_object_mut().expect("properties are a map");
            properties.retain(|name, _| !LOCAL_PROPERTIES.contains(&name.as_str()));
        }
        all["format_version"] = json!(FORMAT_VERSION);
        all["model"] = json!(processor.session().model_sha256());
        // Sixteen bits tell a wrong key from the right one, and have no bearing on any voice.
        all["key"] =
            json!(processor.session().key().map(|key| key.derive(b"check")[..4].to_owned()));
        all["kept_channels"] = json!(options.kept_channels);
        all["keep_names"] = json!(keeps_names);
        for (name, value) in processor.analyzers.iter().flat_map(|analyzer| analyzer.settings()) {
            all[name] = value;
        }
        Self(all)
    }

    pub fn keeps_names(&self) -> bool {
        self.0["keep_names"] == true
    }

    /// Whether the archive was begun with no hashes and no choice of names.
    pub fn is_migrated(&self) -> bool {
        self.0["migrated"] == true
    }

    pub fn model(&self) -> Option<&str> {
        self.0["model"].as_str()
    }

    /// An archive keeps its voices, even if studio has been installed since it was begun.
    fn keeps_live_model(&self, wanted: &Self, options: &Options) -> bool {
        let models = [self, wanted].map(|one| one.0["built_in_model"].as_str());
        models == [Some("default"), Some("studio")] && !options.has_chosen("model")
    }

    /// The properties whose defaults have changed since the archive was begun with them, and their
    /// values then. Fails for any other difference that would shape a result.
    pub fn former_defaults(&self, wanted: &Self, options: &Options) -> Result<Vec<(&str, &str)>> {
        let keeps_live_model = self.keeps_live_model(wanted, options);
        let (begun, wanted) = (&self.0, &wanted.0);
        let other =
            |name| format!("it was begun with other settings ({name}); use those, or a new folder");
        let has_same_built_in_model = !begun["built_in_model"].is_null()
            && begun["built_in_model"] == wanted["built_in_model"];
        ensure!(
            begun["rhythm"] != "standardize",
            "it was begun with --rhythm standardize, which this release does not have; use a new folder"
        );
        // A field that only one of the two has, such as an analyzer's, is a difference too.
        for (name, _) in fields(wanted).chain(fields(begun)) {
            let may_differ = match name {
                "properties" | "defaults" | "built_in_model" | "migrated" | "rhythm" => true,
                // Each result records its model, and is made again with a newer one.
                "model" => has_same_built_in_model || keeps_live_model,
                "keep_names" => self.is_migrated(),
                _ => false,
            };
            ensure!(may_differ || begun[name] == wanted[name], other(name));
        }
        let mut former = Vec::new();
        for (name, value) in fields(&wanted["properties"]) {
            match begun["properties"].as_object().and_then(|all| all.get_key_value(name)) {
                None => ensure!(*value == wanted["defaults"][name], other(name)),
                Some((_, then)) if is_same(then, value) => {}
                Some((name, Value::String(then)))
                    if begun["defaults"][name] == *then && !options.has_chosen(name) =>
                {
                    former.push((name.as_str(), then.as_str()));
                }
                Some(_) => bail!(other(name)),
            }
        }
        Ok(former)
    }

    /// Gives `processor` the former defaults, and says how this run departs from `wanted`.
    pub fn resume(
        &self,
        wanted: &Self,
        processor: &mut Processor,
        observer: &dyn Observer,
    ) -> Result<()> {
        let say = |what: &str| observer.notice(&format!("OUT was begun {what}"));
        if self.keeps_names() && !wanted.keeps_names() {
            say("with its originals' names, and keeps them; a new folder gets neutral ones");
        }
        let mut options = processor.options().clone();
        let former = self.former_defaults(wanted, &options)?;
        let keeps_live_model = self.keeps_live_model(wanted, &options);
        if keeps_live_model {
            say("with the live model, and goes on with that; a new folder gets model=studio");
            options.settings.model = None;
        }
        for (name, value) in &former {
            say(&format!("when {name}={value} was the default, and goes on with that"));
            options.settings.set(name, value)?;
        }
        if keeps_live_model || !former.is_empty() {
            let resumed = Processor::new(options)?;
            processor.analyzers = std::mem::replace(processor, resumed).analyzers;
        }
        if self.model() != processor.session().model_sha256() {
            say("with an earlier built-in model, whose results are made again");
        }
        Ok(())
    }
}
