/* Built once for each program: PROGRAM is its name, and USES_WORKERS is 0 or 1. */
#include "client.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
  char **arguments = argc ? argv + 1 : argv;
  if (USES_WORKERS) try_workers(PROGRAM, arguments);
  exec_python(PROGRAM, arguments);
  fprintf(stderr,
          "%s: error: cannot run spvopt-python, which must be in this program's folder: %s\n",
          PROGRAM, strerror(errno));
  return 1;
}
