# shellcheck shell=bash
# For scripts that build for another machine. They source scripts/setup.sh first.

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
