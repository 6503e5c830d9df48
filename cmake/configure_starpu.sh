# shellcheck shell=sh
# Runs StarPU's configure in the current folder. It refuses a path with a space in it, so the folder gets
# another name.
exec 9<. && cd /proc/self/fd/9 && exec ./configure "$@"
