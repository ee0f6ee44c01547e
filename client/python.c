#include "client.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __APPLE__
#include <mach-o/dyld.h>
#else
#include <sys/auxv.h>
#endif

const char *own_path(void) {
  static char path[PATH_MAX];
  if (*path) return path;
#ifdef __APPLE__
  char started[PATH_MAX];
  uint32_t size = sizeof started;
  if (_NSGetExecutablePath(started, &size)) return path;
#else
  if (readlink("/proc/self/exe", path, sizeof path - 1) > 0) return path;
  const char *started = (const char *)getauxval(AT_EXECFN);
#endif
  if (!realpath(started, path)) *path = '\0';
  return path;
}

/* The interpreter that the installer wrote into a script's first line. NULL if that line is more
 * than the path of a Python, as it is where the path has a space. */
static char *interpreter_of(const char *script) {
  static char line[PATH_MAX];
  int file = open(script, O_RDONLY);
  if (file < 0) return NULL;
  ssize_t size = read(file, line, sizeof line - 1);
  close(file);
  size_t end = strcspn(line, " \t\r\n");
  if (size < 0 || strncmp(line, "#!/", 3) || line[end] != '\n') return NULL;
  line[end] = '\0';
  return strncmp(strrchr(line, '/'), "/python", 7) ? NULL : line + 2;
}

/* The folder of this install's packages, if it is in the usual place and nothing comes before it.
 * LIBRARY is its path from that of the programs. */
static char *usual_library(const char *folder, int length) {
  static char path[PATH_MAX + sizeof "/" LIBRARY "/spvopt/launcher.py"];
  const char *first = getenv("PYTHONPATH");
  if (first && *first) return NULL;
  snprintf(path, sizeof path, "%.*s/%s/spvopt/launcher.py", length, folder, LIBRARY);
  if (access(path, F_OK)) return NULL;
  path[length + sizeof LIBRARY] = '\0';
  return path;
}

static void exec_with(char **start, const char *program, char **arguments) {
  size_t first = 0, count = 0;
  while (start[first]) first++;
  while (arguments[count]) count++;
  char **command = calloc(first + count + 2, sizeof *command);
  if (!command) return;
  memcpy(command, start, first * sizeof *command);
  command[first] = (char *)program;
  memcpy(command + first + 1, arguments, count * sizeof *command);
  execv(command[0], command);
  free(command);
}

#define LAUNCH "import gc; gc.disable(); from spvopt.launcher import main; main()"

/* The script does the same, but it imports `site` and `re`: a third of a small run. */
void exec_python(const char *program, char **arguments) {
  static char script[PATH_MAX + sizeof "/spvopt-python"];
  const char *path = own_path(), *slash = strrchr(path, '/');
  if (!slash) return;
  int length = (int)(slash - path);
  snprintf(script, sizeof script, "%.*s/spvopt-python", length, path);
  char *python = interpreter_of(script), *library = usual_library(path, length);
  char *without_site = "import sys; sys.path.append(sys.argv.pop(1)); " LAUNCH;
  if (python && library)
    exec_with((char *[]){python, "-SP", "-c", without_site, library, NULL}, program, arguments);
  else if (python)
    exec_with((char *[]){python, "-P", "-c", LAUNCH, NULL}, program, arguments);
  exec_with((char *[]){script, NULL}, program, arguments);
}
