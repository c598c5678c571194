#include "scenario/schema/document.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* A study reads part of a scenario for every run, so small things share blocks, except where a
 * sanitizer is to watch their bounds. */
#ifdef __SANITIZE_ADDRESS__
enum { MOST_SHARING = 0, SHARED_BYTES = 0 };
#else
enum { MOST_SHARING = 512, SHARED_BYTES = 4096 };
#endif

struct kz_block {
    struct kz_block *next;
    max_align_t memory[];
};

kz_document *kz_document_new(const char *path, kz_error *error) {
    kz_document *document = kz_allocate(1, sizeof *document, error);
    if (!document)
        return NULL;
    document->path = kz_document_text(document, path, error);
    document->root = kz_document_allocate(document, 1, sizeof(kz_value), error);
    if (!document->path || !document->root) {
        kz_document_free(document);
        return NULL;
    }
    *document->root = (kz_value){.form = KZ_GROUP, .file = document->path};
    return document;
}

/* Defaults are left out because some follow from other keys. */
static bool copy_value(kz_document *document, const kz_value *from, kz_value *parent,
                       kz_error *error) {
    if (from->implied)
        return true;
    kz_value *copy = kz_value_add(document, parent, NULL, error);
    if (!copy)
        return false;
    *copy =
        (kz_value){from->form, from->name, from->text, from->file, from->line, .parent = parent};
    KZ_EACH_VALUE (child, from)
        if (!copy_value(document, child, copy, error))
            return false;
    return true;
}

static bool borrow_value(kz_document *document, const kz_value *from, kz_error *error) {
    kz_value *copy = kz_value_add(document, document->root, NULL, error);
    if (!copy)
        return false;
    *copy = *from;
    copy->parent = document->root;
    copy->next = NULL;
    return copy->borrowed = true;
}

kz_document *kz_document_copy_groups(const kz_document *original,
                                     bool (*wanted)(const void *self, const char *name),
                                     const void *self, kz_error *error) {
    kz_document *document = kz_document_new("", error);
    if (!document)
        return NULL;
    document->root->file = document->path = original->path;
    document->includes = original->includes;
    document->begun_by_0_1 = original->begun_by_0_1;
    document->memory = original->memory;
    bool ok = true;
    KZ_EACH_VALUE (group, original->root)
        ok = ok && (!wanted || wanted(self, group->name)
                        ? copy_value(document, group, document->root, error)
                        : borrow_value(document, group, error));
    if (ok)
        return document;
    kz_document_free(document);
    return NULL;
}

kz_document *kz_document_copy(const kz_document *original, kz_error *error) {
    return kz_document_copy_groups(original, NULL, NULL, error);
}

void kz_document_free(kz_document *document) {
    while (document && document->blocks) {
        struct kz_block *block = document->blocks;
        document->blocks = block->next;
        free(block);
    }
    free(document);
}

static void *add_block(kz_document *document, size_t bytes, kz_error *error) {
    struct kz_block *block = kz_allocate(1, sizeof *block + bytes, error);
    if (!block)
        return NULL;
    block->next = document->blocks;
    document->blocks = block;
    return block->memory;
}

void *kz_document_allocate(kz_document *document, size_t count, size_t size, kz_error *error) {
    size_t alignment = _Alignof(max_align_t);
    size_t bytes = (count * size / alignment + 1) * alignment;
    if (bytes > MOST_SHARING)
        return add_block(document, count * size, error);
    if (bytes > document->spare_bytes) {
        document->spare = add_block(document, SHARED_BYTES, error);
        document->spare_bytes = document->spare ? SHARED_BYTES : 0;
    }
    if (!document->spare)
        return NULL;
    document->spare_bytes -= bytes;
    return document->spare + document->spare_bytes;
}

char *kz_document_text(kz_document *document, const char *text, kz_error *error) {
    size_t size = strlen(text) + 1;
    char *copy = kz_document_allocate(document, size, 1, error);
    return copy ? memcpy(copy, text, size) : NULL;
}

char *kz_document_format(kz_document *document, kz_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = kz_document_allocate(document, size, 1, error);
    if (text) {
        va_start(arguments, format);
        vsnprintf(text, size, format, arguments);
        va_end(arguments);
    }
    return text;
}

kz_value *kz_value_add(kz_document *document, kz_value *parent, const char *name, kz_error *error) {
    kz_value *value = kz_document_allocate(document, 1, sizeof *value, error);
    if (!value)
        return NULL;
    *value =
        (kz_value){.form = KZ_GROUP, .parent = parent, .file = parent->file, .line = parent->line};
    if (name)
        value->name = kz_document_text(document, name, error);
    *(parent->last ? &parent->last->next : &parent->first) = value;
    parent->last = value;
    parent->count++;
    return name && !value->name ? NULL : value;
}

void kz_value_remove(kz_value *value) {
    kz_value *parent = value->parent;
    kz_value *before = NULL;
    for (kz_value *child = parent->first; child != value; child = child->next)
        before = child;
    *(before ? &before->next : &parent->first) = value->next;
    if (parent->last == value)
        parent->last = before;
    parent->count--;
}

bool kz_value_wrap(kz_document *document, kz_value *value, const char *name, kz_error *error) {
    kz_value content = *value;
    value->form = name ? KZ_GROUP : KZ_LIST;
    value->text = NULL;
    value->first = value->last = NULL;
    value->count = 0;
    kz_value *inner = kz_value_add(document, value, name, error);
    if (!inner)
        return false;
    content.name = inner->name;
    content.parent = value;
    content.next = NULL;
    *inner = content;
    KZ_EACH_VALUE (child, inner)
        child->parent = inner;
    return true;
}

kz_value *kz_value_find(const kz_value *group, const char *name) {
    KZ_EACH_VALUE (child, group)
        if (child->name && *child->name == *name && strcmp(child->name, name) == 0)
            return child;
    return NULL;
}

/* Every quantity and entry keeps its source, for which printf would take most of a reading. */
static void append(char *text, size_t size, const char *more) {
    size_t length = strlen(text);
    size_t added = strnlen(more, size - length - 1);
    memcpy(text + length, more, added);
    text[length + added] = '\0';
}

static void append_whole(char *text, size_t size, int number) {
    if (number >= 10)
        append_whole(text, size, number / 10);
    append(text, size, (char[]){(char)('0' + number % 10), '\0'});
}

void kz_value_append_key(const kz_value *value, char *text, size_t size) {
    if (!value->parent)
        return;
    kz_value_append_key(value->parent, text, size);
    append(text, size, value->parent->parent ? "." : "");
    if (value->name) {
        append(text, size, value->name);
        return;
    }
    int index = 0;
    for (const kz_value *before = value->parent->first; before != value; before = before->next)
        index++;
    append(text, size, "[");
    append_whole(text, size, index);
    append(text, size, "]");
}

void kz_value_source(const kz_value *value, char *text, size_t size) {
    char path[256] = "";
    kz_value_append_key(value, path, sizeof path);
    text[0] = '\0';
    if (!value->file) {
        append(text, size, "--set ");
        append(text, size, path);
        return;
    }
    /* Of a long file name the end says most, and the key must still fit. */
    size_t length = strlen(value->file);
    size_t cut = length > size / 2 ? length - size / 2 : 0;
    append(text, size, cut ? "..." : "");
    append(text, size, value->file + cut);
    if (value->line) {
        append(text, size, ":");
        append_whole(text, size, value->line);
    }
    append(text, size, *path ? ": " : "");
    append(text, size, path);
}

void kz_value_error(kz_error *error, const kz_value *value, const char *format, ...) {
    char message[sizeof error->message];
    kz_value_source(value, message, sizeof message / 2);
    if (value->text) {
        const char *quote = value->form == KZ_STRING ? "\"" : "";
        kz_append(message, sizeof message, " = %s%.100s%s", quote, value->text, quote);
    }
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = KZ_BAD_INPUT;
    kz_error_prefix(error, "%s", message);
}

static void print_members(const kz_value *group, int depth, FILE *stream);

static void print_value(const kz_value *value, int depth, FILE *stream) {
    if (value->text && value->form == KZ_WORD) {
        fputs(value->text, stream);
    } else if (value->text) {
        fputc('"', stream);
        for (const char *c = value->text; *c; c++)
            fprintf(stream, "%s%c", *c == '"' || *c == '\\' ? "\\" : "", *c);
        fputc('"', stream);
    } else if (value->form == KZ_LIST) {
        fputc('(', stream);
        KZ_EACH_VALUE (child, value) {
            print_value(child, depth, stream);
            fputs(child->next ? ", " : "", stream);
        }
        fputc(')', stream);
    } else {
        fputs("{\n", stream);
        print_members(value, depth + 1, stream);
        fprintf(stream, "%*s}", 2 * depth, "");
    }
}

static void print_members(const kz_value *group, int depth, FILE *stream) {
    KZ_EACH_VALUE (child, group) {
        if (child->implied && (!child->used || (!child->text && !child->first)))
            continue;
        fprintf(stream, "%*s%s = ", 2 * depth, "", child->name);
        print_value(child, depth, stream);
        fputs(";\n", stream);
    }
}

void kz_value_print(const kz_value *group, FILE *stream) {
    print_members(group, 0, stream);
}
