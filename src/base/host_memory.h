#pragma once

/* Bytes that this process can hope to have: the machine's memory, or less under a limit. */
double kz_host_memory(void);
