/* The `tegula` that pip puts on the PATH. It becomes the real command, which lies in the package with its
 * libraries. It is no Python script, since Python ignores SIGPIPE and sets variables as it starts, and a
 * program under `tegula run` would inherit both. */
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Where packages lie, from the folder of scripts: in an environment, and after pip install --target. */
static const char* const sites[] = {"../lib*/python3*/*-packages", ".."};

/* Writes our own folder as a pattern that matches only itself. Returns its length, or 0. */
static size_t own_folder(char* pattern) {
  char file[PATH_MAX] = {0};
  if (readlink("/proc/self/exe", file, sizeof file - 1) <= 0) return 0;
  size_t length = 0;
  for (const char *letter = file, *end = strrchr(file, '/'); letter <= end; ++letter) {
    if (strchr("*?[\\", *letter) != NULL) pattern[length++] = '\\';
    pattern[length++] = *letter;
  }
  return length;
}

int main(int argc, char** argv) {
  (void)argc;
  char pattern[3 * PATH_MAX];
  const size_t length = own_folder(pattern);
  for (size_t i = 0; length > 0 && i < sizeof sites / sizeof *sites; ++i) {
    /* By our own release, as several Pythons may share the folder of scripts. */
    (void)snprintf(pattern + length, sizeof pattern - length,
                   "%s/tegula-" TEGULA_VERSION ".dist-info/../tegula/tegula-command", sites[i]);
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0) continue;
    execv(found.gl_pathv[0], argv);
    (void)fprintf(stderr, "tegula: cannot run %s: %s\n", found.gl_pathv[0], strerror(errno));
    return 2;
  }
  (void)fputs(
      "tegula: its Python package is not beside this program; run tegula-command in the package's folder\n",
      stderr);
  return 2;
}
