/* The three programs of a compiled install on Linux and macOS. All their logic is in Python:
 * this only gets a command line there quickly. See docs/workers.md. */
#ifndef SPVOPT_CLIENT_H
#define SPVOPT_CLIENT_H

#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64
#include <stdbool.h>
#include <stdint.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* python.c: this install's Python. */

/* The path of this program with links resolved, or "" if it cannot be found. */
const char *own_path(void);
/* Becomes Python, running `program` of spvopt/launcher.py. Returns only on failure. */
void exec_python(const char *program, char **arguments);

/* pool.c: where the workers are. */

/* Names the workers that can stand in for this process. */
uint64_t pool_key(void);
/* Writes the path of a folder that only this user can enter, if there is one that fits. */
bool find_private_folder(char *path, int size);

/* request.c: talking to a worker. */

/* Ends this process as the worker's run ends. Returns only if no worker has begun the run. */
void try_workers(const char *program, char **arguments);

#endif
