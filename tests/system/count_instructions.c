/* A QEMU plugin that prints how many guest instructions ran. Debian ships no header for these. */
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*call)(uint64_t, void *));
void qemu_plugin_register_vcpu_tb_exec_cb(void *block, void (*call)(unsigned, void *), int flags,
                                          void *data);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*call)(uint64_t, void *), void *data);
size_t qemu_plugin_tb_n_insns(const void *block);

int qemu_plugin_version = API_VERSION;
static atomic_ulong total;

static void count(unsigned cpu, void *size) { total += (uintptr_t)size; }

static void watch(uint64_t id, void *block) {
  qemu_plugin_register_vcpu_tb_exec_cb(block, count, 0, (void *)qemu_plugin_tb_n_insns(block));
}

static void report(uint64_t id, void *data) { dprintf(1, "%lu\n", total); }

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv) {
  qemu_plugin_register_vcpu_tb_trans_cb(id, watch);
  qemu_plugin_register_atexit_cb(id, report, NULL);
  return 0;
}
