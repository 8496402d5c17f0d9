/* Corosync's client. It speaks the protocol in cluster.rs, and does what member.rs does. */
#define _GNU_SOURCE
#include <corosync/cpg.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#define END UINT64_MAX
#define FNV_PRIME 16777619u
#define MAX_LATENCIES 100000

static cpg_handle_t handle;
static int descriptor;
static unsigned me;
static size_t members, ends, losses, timed;
static uint64_t delivered, latencies[MAX_LATENCIES];
static uint32_t hash;

static uint64_t microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

static void deliver(cpg_handle_t, const struct cpg_name *, uint32_t sender, uint32_t, void *message,
                    size_t) {
  const uint64_t *words = message;
  if (words[0] == END) {
    ends++;
    return;
  }
  delivered++;
  hash = ((hash ^ sender) * FNV_PRIME ^ (uint32_t)words[0]) * FNV_PRIME;
  if (sender == me && words[1] && timed < MAX_LATENCIES) latencies[timed++] = microseconds() - words[1];
}

static void change(cpg_handle_t, const struct cpg_name *, const struct cpg_address *, size_t present,
                   const struct cpg_address *, size_t left, const struct cpg_address *, size_t) {
  members = present;
  losses += left;
}

/* Handles whatever arrives within this time. Returns whether a command is waiting. */
static int dispatch(uint64_t wait, int watch_input) {
  struct pollfd watched[] = {{descriptor, POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}};
  struct timespec timeout = {(time_t)(wait / 1000000), (long)(wait % 1000000) * 1000};
  ppoll(watched, watch_input ? 2 : 1, &timeout, NULL);
  if (watched[0].revents && cpg_dispatch(handle, CS_DISPATCH_ALL) != CS_OK) exit(1);
  return watched[1].revents;
}

static void send_message(size_t bytes, uint64_t serial, uint64_t stamp) {
  static uint64_t words[1024];
  words[0] = serial;
  words[1] = stamp;
  struct iovec part = {words, bytes};
  cs_error_t result;
  while ((result = cpg_mcast_joined(handle, CPG_TYPE_AGREED, &part, 1)) == CS_ERR_TRY_AGAIN) dispatch(1000, 0);
  if (result != CS_OK) exit(1);
}

static void run(uint64_t milliseconds, size_t bytes, uint64_t rate) {
  uint64_t start = microseconds(), serial = 0;
  for (; microseconds() < start + milliseconds * 1000; serial++) {
    if (rate) {
      uint64_t now = microseconds(), due = now + (uint64_t)random() % (2000000 / rate);
      for (; now < due; now = microseconds()) dispatch(due - now, 0);
    } else if (serial % 64 == 0) {
      dispatch(0, 0);
    }
    send_message(bytes, serial, rate ? microseconds() : 0);
  }
  send_message(bytes, END, 0);
  while (ends < members) dispatch(1000000, 0);
  printf("%" PRIu64 " %" PRIu64 " %" PRIu32 " %f %zu", serial, delivered, hash,
         (double)(microseconds() - start) / 1e6, losses);
  for (size_t index = 0; index < timed; index++) printf(" %" PRIu64, latencies[index]);
  printf("\n");
  delivered = hash = ends = losses = timed = 0;
}

int main(int count, char **arguments) {
  if (count != 2) return 2;
  setlinebuf(stdout);
  srandom((unsigned)getpid());
  cpg_callbacks_t callbacks = {deliver, change};
  struct cpg_name group = {5, "bench"};
  for (int tries = 0; cpg_initialize(&handle, &callbacks) != CS_OK; tries++) {
    if (tries == 600) return 1;
    usleep(50000);
  }
  while (cpg_join(handle, &group) == CS_ERR_TRY_AGAIN) usleep(50000);
  while (cpg_local_get(handle, &me) == CS_ERR_TRY_AGAIN) usleep(50000);
  cpg_fd_get(handle, &descriptor);
  while (members < strtoul(arguments[1], NULL, 10)) dispatch(1000000, 0);
  losses = 0;
  printf("ready\n");
  for (;;) {
    uint64_t milliseconds, rate;
    size_t bytes;
    while (!dispatch(60000000, 1)) continue;
    if (scanf("%" SCNu64 " %zu %" SCNu64, &milliseconds, &bytes, &rate) != 3) return 0;
    run(milliseconds, bytes, rate);
  }
}
