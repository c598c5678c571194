#include "io/mapped_text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool kz_text_map(kz_mapped_text *text, const char *path, kz_error *error) {
    int file = open(path, O_RDONLY | O_NONBLOCK);
    struct stat kind;
    bool opened = file >= 0 && fstat(file, &kind) == 0;
    bool filled = opened && S_ISREG(kind.st_mode) && kind.st_size > 0;
    size_t size = filled ? (size_t)kind.st_size : 0;
    char *bytes = filled ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;
    if (bytes == MAP_FAILED)
        kz_error_set(error, KZ_BAD_INPUT, "cannot read %s: %s", path,
                     opened && !filled ? "it is empty, or not an ordinary file" : strerror(errno));
    if (file >= 0)
        close(file);
    *text = bytes == MAP_FAILED ? (kz_mapped_text){0} : (kz_mapped_text){bytes, bytes + size};
    return text->start;
}

void kz_text_release(const kz_mapped_text *text) {
    madvise((void *)text->start, (size_t)(text->end - text->start), MADV_DONTNEED);
}

void kz_text_unmap(const kz_mapped_text *text) {
    if (text->start)
        munmap((void *)text->start, (size_t)(text->end - text->start));
}
