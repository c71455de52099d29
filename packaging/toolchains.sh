# shellcheck shell=bash
# What building for another machine or for a browser takes. Source scripts/setup.sh first.

# Puts a Rust on PATH that has the standard library for a target. Usage: need_rust_target TRIPLE FOLDER
need_rust_target() {
  [ ! -d "$(rustc --print target-libdir --target "$1")" ] || return 0
  if [ ! -x "$2/bin/rustc" ]; then
    rustup target add "$1" >&2 && return
    command -v micromamba >/dev/null || fail "install Rust's standard library for $1"
    say "Installing Rust for $1 from conda-forge"
    micromamba create --yes --quiet --prefix "$2" --no-deps --channel conda-forge \
      {rust,rust-std-"$1",rust-std-"$(rustc --print host-tuple)"}=1.94 >&2
  fi
  PATH=$2/bin:$PATH
}

# Only Node.js 20.19 and later have this feature. Debian 12's is older.
has_node() { command -v npm >/dev/null && node -e 'process.exit(+!process.features.require_module)'; }

need_node() {
  local prefix=$CARGO_TARGET_DIR/web/node
  has_node && return
  PATH=$prefix/bin:$PATH
  has_node && return
  command -v micromamba >/dev/null || fail "install Node.js 20.19 or later, with npm, then try again"
  say "Installing Node.js from conda-forge"
  micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge nodejs >&2
}
