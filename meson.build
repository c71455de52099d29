project('gst-speech-privacy',
  version: run_command('sed', '-n', 's/^version = "\\(.*\\)"$/\\1/p', files('Cargo.toml'), check: true).stdout().strip(),
  license: 'MPL-2.0',
  meson_version: '>= 1.0',
  default_options: ['buildtype=release'],
)

has_plugin = get_option('plugin').allowed()
if has_plugin
  dependency('gstreamer-audio-1.0', version: '>= 1.20')
endif
cargo = find_program('cargo', version: '>= 1.94')
datadir = get_option('datadir')

parts = get_option('neural').allowed() ? get_option('neural-parts') : []
has_neural = parts.length() > 0
has_all_parts = true
foreach part : ['vae', 'gan', 'studio', 'onnxruntime', 'rten']
  has_all_parts = has_all_parts and part in parts
endforeach
has_text = get_option('text').allowed()
has_runtime = 'rten' in parts or 'onnxruntime' in parts
has_redact = get_option('redact').require(has_runtime, error_message: 'it needs the neural part rten or onnxruntime').allowed()
command = get_option('command').require(has_all_parts, error_message: 'it needs -Dneural=enabled, with all its parts')
has_command = command.require(has_plugin, error_message: 'it needs -Dplugin=enabled').allowed()
has_library = get_option('library').disable_auto_if(has_plugin and not has_all_parts).allowed()
if not (has_plugin or has_library)
  error('With -Dplugin=disabled and -Dlibrary=disabled, there is nothing to build')
endif

outputs = []
places = []
packages = []
if has_plugin
  outputs += 'libgstspeechprivacy.so'
  places += get_option('libdir') / 'gstreamer-1.0'
  packages += 'gst-plugin-speechprivacy'
endif
if has_command
  outputs += 'speech-privacy'
  places += get_option('bindir')
endif
if has_library
  outputs += 'libspeechprivacy.so.0'
  places += get_option('libdir')
  packages += 'speech-privacy-c'
  subdir('bindings/c')
endif

# With every part on, this is just what `cargo build --release` builds, and shares its work.
cargo_options = []
if not (has_text and has_redact and has_command)
  cargo_options += '--no-default-features'
  foreach package : packages
    cargo_options += ['--package', package]
    foreach part : parts
      cargo_options += ['--features', package + '/' + part]
    endforeach
  endforeach
  cargo_options += has_text and has_plugin ? ['--features', 'gst-plugin-speechprivacy/text'] : []
  cargo_options += has_redact and has_plugin ? ['--features', 'gst-plugin-speechprivacy/redact'] : []
  cargo_options += has_command and has_text ? ['--features', 'speech-privacy/text'] : []
  cargo_options += has_command ? ['--package', 'speech-privacy', '--features', 'speech-privacy/models'] : []
endif

if meson.is_cross_build() and get_option('rust-target') == ''
  error('A cross build needs -Drust-target, such as aarch64-unknown-linux-gnu')
endif

built = custom_target('cargo',
  output: outputs,
  command: [find_program('packaging/cargo-build'), '@OUTPUT@', '--', cargo_options],
  env: {
    'CARGO': cargo.full_path(),
    'PROFILE': get_option('buildtype') == 'debug' ? 'dev' : 'release',
    'STRIP': get_option('strip').to_string(),
    'RUST_TARGET': get_option('rust-target'),
  },
  build_always_stale: true,
  console: true,
  install: true,
  install_dir: places,
)

# The command writes these itself, which it cannot do for another machine.
if has_command and not meson.is_cross_build()
  manuals = {
    'man': ['speech-privacy.1', get_option('mandir') / 'man1'],
    'bash': ['speech-privacy', datadir / 'bash-completion/completions'],
    'zsh': ['_speech-privacy', datadir / 'zsh/site-functions'],
    'fish': ['speech-privacy.fish', datadir / 'fish/vendor_completions.d'],
  }
  subdir('packaging')
endif

if get_option('packs').disable_auto_if(not has_neural).allowed()
  install_subdir('models', strip_directory: true, install_dir: datadir / 'gst-speech-privacy/packs')
endif

meson.add_dist_script(find_program('packaging/vendor'))
