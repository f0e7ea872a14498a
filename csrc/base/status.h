/* How a C function reports failure, and how a long one learns that it should stop. */
#ifndef PS_STATUS_H
#define PS_STATUS_H

typedef enum { PS_OK, PS_NO_MEMORY, PS_TOO_LARGE, PS_CANCELLED } ps_status;

/* Non-zero once the caller wants to stop. It may take a lock, so poll it about every 20 ms. */
typedef int (*ps_cancelled)(void);

/* Returns a failure to the caller, who owns and frees whatever was allocated so far. */
#define PS_TRY(call)                                                                              \
    do {                                                                                          \
        ps_status ps_failure = (call);                                                            \
        if (ps_failure != PS_OK) return ps_failure;                                               \
    } while (0)

#endif
