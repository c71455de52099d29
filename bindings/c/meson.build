install_headers('include/speechprivacy.h')
install_symlink('libspeechprivacy.so', pointing_to: 'libspeechprivacy.so.0', install_dir: get_option('libdir'))

# The link is relative, so that it also holds under DESTDIR.
ladspa = get_option('prefix') / get_option('ladspadir')
library = get_option('prefix') / get_option('libdir') / 'libspeechprivacy.so.0'
way = run_command('realpath', '--canonicalize-missing', '--no-symlinks', '--relative-to', ladspa, library, check: true)
install_symlink('speechprivacy.so', pointing_to: way.stdout().strip(), install_dir: ladspa)
install_data('speech-privacy.conf', install_dir: datadir / 'gst-speech-privacy/pipewire')

import('pkgconfig').generate(
  name: 'speechprivacy',
  description: 'Makes a speaker harder to recognize',
  version: meson.project_version(),
  libraries: ['-L${libdir}', '-lspeechprivacy'],
)
