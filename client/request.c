/* A pool has numbered slots, each with a lock and at most one worker. A client locks the first free
 * slot, and starts its worker if need be. spvopt/resident/request.py describes the messages. */
#include "client.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#ifndef O_PATH
#define O_PATH O_RDONLY
#endif

extern char **environ;

enum {
  SLOTS = 256,        /* further clients do the work themselves */
  LISTENER = 200,     /* a worker's own descriptors start here, and it gets its client's below */
  NAME_LENGTH = 17,   /* of a socket, with its slash */
  PATIENCE_MS = 5000, /* for a worker's greeting */
};

/* The descriptors that this process was started with, in order. Then come its working folder, and
 * a pipe whose other end closes when this process ends. */
static int descriptors[LISTENER + 2], inherited;
static volatile sig_atomic_t worker, forwarded;

static int by_value(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

static bool list_descriptors(void) {
  DIR *listing = opendir("/dev/fd");
  if (!listing) return false;
  for (struct dirent *entry; (entry = readdir(listing));) {
    int number = atoi(entry->d_name);
    if (*entry->d_name != '.' && number != dirfd(listing) && number < LISTENER)
      descriptors[inherited++] = number;
  }
  closedir(listing);
  qsort(descriptors, inherited, sizeof *descriptors, by_value);
  return (descriptors[inherited] = open(".", O_PATH | O_CLOEXEC)) >= 0;
}

/* Takes a slot until this process ends or closes `locks`, and adds its name to the folder's. */
static bool take_slot(int locks, struct sockaddr_un *address) {
  uint64_t first = pool_key() / SLOTS * SLOTS;
  for (uint64_t slot = first; slot - first < SLOTS; slot++) {
    struct flock lock = {.l_type = F_WRLCK, .l_start = (off_t)(slot & INT32_MAX), .l_len = 1};
    if (fcntl(locks, F_SETLK, &lock)) continue;
    snprintf(strchr(address->sun_path, '\0'), NAME_LENGTH + 1, "/%016" PRIx64, slot);
    return true;
  }
  return false;
}

static bool is_same_user(int connection) {
#ifdef __APPLE__
  uid_t user;
  gid_t group;
  return !getpeereid(connection, &user, &group) && user == geteuid();
#else
  struct ucred peer;
  socklen_t size = sizeof peer;
  return !getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) && peer.uid == geteuid();
#endif
}

/* The socket listens before the worker runs, so nobody waits for it to come up. If it never does,
 * the connection is reset. */
static void start_worker(const struct sockaddr_un *address) {
  int listener = socket(AF_UNIX, SOCK_STREAM, 0);
  if (listener < 0) return;
  unlink(address->sun_path);
  mode_t mask = umask(077);
  bool bound = !bind(listener, (const struct sockaddr *)address, sizeof *address);
  umask(mask);
  if (bound && !listen(listener, 8) && !fork()) {
    if (setsid() < 0 || dup2(listener, LISTENER) < 0) _exit(1);
    for (int number = 0; number < LISTENER; number++) close(number);
    for (int stream = 0; stream < 3; stream++)
      if (open("/dev/null", O_RDWR) < 0) _exit(1);
    exec_python("worker", (char *[]){NULL});
    _exit(1);
  }
  close(listener);
}

static char *write_request(const char *program, char **arguments, size_t *size) {
  char *request = NULL;
  FILE *text = open_memstream(&request, size);
  if (!text) return NULL;
  mode_t mask = umask(0);
  umask(mask);
  int count = 0;
  while (arguments[count]) count++;
  fprintf(text, "size%s %d %d", program, (int)mask, count);
  for (int i = 0; i < inherited; i++) fprintf(text, " %d", descriptors[i]);
  for (char **word = arguments; *word; word++) fprintf(text, "%c%s", 0, *word);
  for (char **word = environ; *word; word++) fprintf(text, "%c%s", 0, *word);
  if (fclose(text) || !request) return NULL;
  memcpy(request, &(int32_t){(int32_t)*size}, sizeof(int32_t));
  return request;
}

static bool send_request(int connection, char *request, size_t size) {
  union {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof descriptors)];
  } control;
  size_t bytes = (inherited + 2) * sizeof *descriptors;
  memset(&control, 0, sizeof control);
  control.header.cmsg_level = SOL_SOCKET;
  control.header.cmsg_type = SCM_RIGHTS;
  control.header.cmsg_len = CMSG_LEN(bytes);
  struct iovec rest = {request, size};
  struct msghdr message = {.msg_iov = &rest, .msg_iovlen = 1};
  message.msg_control = &control;
  message.msg_controllen = CMSG_SPACE(bytes);
  memcpy(CMSG_DATA(CMSG_FIRSTHDR(&message)), descriptors, bytes);
  while (rest.iov_len) {
    ssize_t sent = sendmsg(connection, &message, MSG_NOSIGNAL);
    if (sent < 0) return false;
    rest = (struct iovec){(char *)rest.iov_base + sent, rest.iov_len - sent};
    message.msg_control = NULL;
    message.msg_controllen = 0;
  }
  return true;
}

static bool receive(int connection, int32_t *number) {
  return recv(connection, number, sizeof *number, MSG_WAITALL) == sizeof *number;
}

static void forward(int number) {
  int saved = errno;
  forwarded = number;
  kill(-worker, number); /* its group, which includes any glslc that it runs */
  errno = saved;
}

/* Waits for the run that a worker has begun, and ends as that did. */
static void follow(int connection, const char *program) {
  const int signals[] = {SIGINT, SIGTERM, SIGHUP};
  for (size_t i = 0; i < COUNT(signals); i++) {
    struct sigaction action = {.sa_handler = forward, .sa_flags = SA_RESTART}, old;
    if (!sigaction(signals[i], NULL, &old) && old.sa_handler != SIG_IGN)
      sigaction(signals[i], &action, NULL);
  }
  int32_t status = 1;
  bool answered = receive(connection, &status);
  int fatal = forwarded ? forwarded : status < 0 ? -status : 0;
  if (fatal) {
    signal(fatal, SIG_DFL);
    raise(fatal);
  } else if (!answered) {
    fprintf(stderr, "%s: error: its worker, process %d, died during the run\n", program, worker);
  }
  exit(fatal ? 1 : status);
}

/* Returns only if the run does not begin: whether the worker declined it. */
static bool hand_over(int connection, const char *program, char **arguments) {
  int lifeline[2];
  if (pipe(lifeline)) return false;
  descriptors[inherited + 1] = lifeline[0];
  size_t size;
  char *request = write_request(program, arguments, &size);
  bool sent = request && send_request(connection, request, size);
  free(request);
  close(lifeline[0]);
  int32_t begun = 0;
  bool answered = sent && receive(connection, &begun);
  if (answered && begun) follow(connection, program);
  close(lifeline[1]);
  return answered;
}

/* Whether a worker declined the run. It gets nothing before it has shown that it is alive: the
 * descriptors in a stopped worker's queue would stay open. */
static bool ask(const struct sockaddr_un *address, const char *program, char **arguments) {
  int connection = socket(AF_UNIX, SOCK_STREAM, 0);
  if (connection < 0) return false;
  int32_t greeting = 0;
  bool greeted = !connect(connection, (const struct sockaddr *)address, sizeof *address) &&
                 is_same_user(connection) &&
                 poll(&(struct pollfd){.fd = connection, .events = POLLIN}, 1, PATIENCE_MS) > 0 &&
                 receive(connection, &greeting) && greeting > 1;
  worker = greeting;
  bool declined = greeted && hand_over(connection, program, arguments);
  close(connection);
  return declined;
}

void try_workers(const char *program, char **arguments) {
  const char *idle = getenv("SPVOPT_WORKER_IDLE");
  if (idle && !strcmp(idle, "0")) return;
  struct rlimit seconds; /* a worker would add up those of all its runs */
  if (getrlimit(RLIMIT_CPU, &seconds) || seconds.rlim_cur != RLIM_INFINITY) return;

  struct sockaddr_un address = {.sun_family = AF_UNIX};
  char path[sizeof address.sun_path + sizeof "/locks"];
  if (!list_descriptors()) return;
  if (!find_private_folder(address.sun_path, sizeof address.sun_path - NAME_LENGTH)) return;
  snprintf(path, sizeof path, "%s/locks", address.sun_path);
  int locks = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (locks < 0) return;
  if (take_slot(locks, &address) && !ask(&address, program, arguments)) {
    start_worker(&address);
    ask(&address, program, arguments);
  }
  close(locks);
}
