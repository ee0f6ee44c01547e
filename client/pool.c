#include "client.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __linux__
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#endif

extern char **environ;

/* FNV-1a. */
static uint64_t mix(uint64_t key, const void *data, size_t size) {
  for (const unsigned char *byte = data; size--; byte++) key = (key ^ *byte) * 0x100000001b3;
  return key;
}

static uint64_t mix_number(uint64_t key, uint64_t number) {
  return mix(key, &number, sizeof number);
}

static uint64_t mix_file(uint64_t key, const char *path, bool with_age) {
  struct stat file;
  if (stat(path, &file)) return key;
  key = mix_number(mix_number(key, file.st_dev), file.st_ino);
#ifdef __APPLE__
  struct timespec changed = file.st_ctimespec;
#else
  struct timespec changed = file.st_ctim;
#endif
  return with_age ? mix_number(mix_number(key, changed.tv_sec), changed.tv_nsec) : key;
}

/* Whether Python, or spvopt as it is imported, may read this NAME=VALUE. */
static bool is_read_at_start(const char *variable) {
  const char *prefixes[] = {"PYTHON", "SPVOPT_", "HOME=", "LANG=", "LC_", "LD_", "DYLD_"};
  for (size_t i = 0; i < COUNT(prefixes); i++)
    if (!strncmp(variable, prefixes[i], strlen(prefixes[i])))
      return strncmp(variable, "SPVOPT_FLAGS=", 13);
  return false;
}

static bool has_relative_entry(const char *paths) {
  for (; *paths == '/'; paths++)
    if (!(paths = strchr(paths, ':'))) return false;
  return true;
}

/* What this process may do, and which files it sees. A worker has those of its first client. */
static uint64_t mix_rights(uint64_t key) {
  gid_t groups[1024];
  int count = getgroups(COUNT(groups), groups);
  key = mix(key, groups, count > 0 ? count * sizeof *groups : 0);
  key = mix_number(mix_number(key, getegid()), getpriority(PRIO_PROCESS, 0));
  const int limits[] = {RLIMIT_AS, RLIMIT_DATA, RLIMIT_FSIZE, RLIMIT_NOFILE, RLIMIT_STACK};
  for (size_t i = 0; i < COUNT(limits); i++) {
    struct rlimit limit;
    if (!getrlimit(limits[i], &limit)) key = mix_number(key, limit.rlim_cur);
  }
#ifdef __linux__
  const char *spaces[] = {"/proc/self/ns/mnt", "/proc/self/ns/pid", "/proc/self/ns/user"};
  for (size_t i = 0; i < COUNT(spaces); i++) key = mix_file(key, spaces[i], false);
  uint32_t version_3[2] = {0x20080522, 0}, capabilities[6] = {0};
  syscall(SYS_capget, version_3, capabilities);
  key = mix(key, capabilities, sizeof capabilities);
  key = mix_number(key, prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0));
  cpu_set_t cores;
  if (!sched_getaffinity(0, sizeof cores, &cores)) key = mix(key, &cores, sizeof cores);
  char group[1024]; /* a job's end kills its control group, and would take another job's worker */
  int file = open("/proc/self/cgroup", O_RDONLY);
  if (file >= 0) {
    ssize_t size = read(file, group, sizeof group);
    key = mix(key, group, size > 0 ? size : 0);
    close(file);
  }
#endif
  return mix_file(key, "/", false);
}

uint64_t pool_key(void) {
  /* Every install writes its programs anew, so this one's age stands for the version. */
  const char *path = own_path();
  uint64_t key = mix_file(mix(0xcbf29ce484222325, path, strlen(path)), path, true), variables = 0;
  for (char **variable = environ; *variable; variable++)
    if (is_read_at_start(*variable)) variables += mix(key, *variable, strlen(*variable));
  const char *imports = getenv("PYTHONPATH");
  if (imports && *imports && has_relative_entry(imports)) key = mix_file(key, ".", false);
  return mix_rights(mix_number(key, variables));
}

bool find_private_folder(char *path, int size) {
  const char *parents[] = {getenv("XDG_RUNTIME_DIR"), getenv("TMPDIR"), "/tmp"};
  for (size_t i = 0; i < COUNT(parents); i++) {
    if (!parents[i] || *parents[i] != '/') continue;
    if (snprintf(path, size, "%s/spvopt-%lu", parents[i], (unsigned long)geteuid()) >= size)
      continue;
    struct stat folder;
    mkdir(path, 0700);
    if (!lstat(path, &folder))
      return S_ISDIR(folder.st_mode) && folder.st_uid == geteuid() && !(folder.st_mode & 077);
  }
  return false;
}
