# The Debian package. release/build sets the variables.
name: kernfit
version: ${VERSION}
arch: ${GOARCH}
section: science
priority: optional
maintainer: The kernfit authors
license: MIT
description: |
  kernel regression with error bars
  kernfit learns a function from a table of measurements and from what you
  already know about it, and says how far to trust the result.
contents:
  - {src: "${BINARY}", dst: /usr/bin/kernfit, expand: true, file_info: {mode: 0755}}
  - {src: LICENSE, dst: /usr/share/doc/kernfit/copyright}
  - {src: dist/completions/kernfit.bash, dst: /usr/share/bash-completion/completions/kernfit}
  - {src: dist/completions/kernfit.zsh, dst: /usr/share/zsh/vendor-completions/_kernfit}
  - {src: dist/completions/kernfit.fish, dst: /usr/share/fish/vendor_completions.d/kernfit.fish}
