/* kill_at N FOLDER PROGRAM [ARGUMENT]...
 *
 * Runs a program, and sends it SIGKILL just before the Nth system call that changes a file under FOLDER. With 0 it
 * runs to its end. Each such call that was made is named on a line of stderr, and the last line is "killed" if it was.
 *
 * In C because tracing takes `unsafe` in Rust, and a kill by the clock seldom lands in a write. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int is_under(const char *folder, pid_t child, int descriptor) {
    char link[64], path[4096] = "";
    snprintf(link, sizeof link, "/proc/%d/fd/%d", child, descriptor);
    return readlink(link, path, sizeof path - 1) > 0 && strncmp(path, folder, strlen(folder)) == 0;
}

/* What the call does to the folder, or NULL. The programs under test rename and delete nowhere else. */
static const char *change(const char *folder, pid_t child, const struct __ptrace_syscall_info *call) {
    switch (call->entry.nr) {
    case SYS_write:
    case SYS_writev:
    case SYS_pwrite64:
        return is_under(folder, child, (int)call->entry.args[0]) ? "write" : NULL;
    case SYS_ftruncate:
        return is_under(folder, child, (int)call->entry.args[0]) ? "truncate" : NULL;
#ifdef SYS_rename
    case SYS_rename:
#endif
    case SYS_renameat:
    case SYS_renameat2:
        return "rename";
#ifdef SYS_unlink
    case SYS_unlink:
#endif
    case SYS_unlinkat:
        return "delete";
    default:
        return NULL;
    }
}

int main(int count, char **arguments) {
    if (count < 4) return 2;
    pid_t child = fork();
    if (child == 0) {
        dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0) execv(arguments[3], arguments + 3);
        _exit(2);
    }
    int status, changes = 0;
    long passed_on = 0;
    waitpid(child, &status, 0);
    ptrace(PTRACE_SETOPTIONS, child, NULL, (void *)(PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL));
    while (WIFSTOPPED(status)) {
        ptrace(PTRACE_SYSCALL, child, NULL, (void *)passed_on);
        waitpid(child, &status, 0);
        struct __ptrace_syscall_info call;
        passed_on = (WSTOPSIG(status) & 0x7f) == SIGTRAP ? 0 : WSTOPSIG(status);
        if (!WIFSTOPPED(status) || passed_on) continue;
        if (ptrace(PTRACE_GET_SYSCALL_INFO, child, (void *)sizeof call, &call) <= 0) continue;
        const char *name = call.op == PTRACE_SYSCALL_INFO_ENTRY ? change(arguments[2], child, &call) : NULL;
        if (name && ++changes == atoi(arguments[1])) {
            kill(child, SIGKILL);
            waitpid(child, &status, 0);
            fputs("killed\n", stderr);
            return 0;
        }
        if (name) fprintf(stderr, "%s\n", name);
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : 2;
}
