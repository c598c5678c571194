/* How much of the machine this process may use. */
#pragma once

/* Bytes that the process can hope to have in all, and more than it has now. */
double kz_host_memory(void);
double kz_host_memory_free(void);

/* OMP_NUM_THREADS, or else one for each core that the process may run on, within its quota. */
int kz_host_threads(void);
