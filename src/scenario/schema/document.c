#include "scenario/schema/document.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

struct kz_block {
    struct kz_block *next;
    max_align_t memory[];
};

kz_document *kz_document_new(const char *path, kz_error *error) {
    kz_document *document = kz_allocate(1, sizeof *document, error);
    if (!document)
        return NULL;
    document->path = kz_document_format(document, error, "%s", path);
    document->root = kz_document_allocate(document, 1, sizeof(kz_value), error);
    if (!document->path || !document->root) {
        kz_document_free(document);
        return NULL;
    }
    *document->root = (kz_value){.form = KZ_GROUP, .file = document->path};
    return document;
}

/* Defaults are left out because some follow from other keys. */
static bool copy_children(kz_document *document, const kz_value *from, kz_value *to,
                          kz_error *error) {
    KZ_EACH_VALUE (child, from) {
        if (child->implied)
            continue;
        kz_value *copy = kz_value_add(document, to, NULL, error);
        if (!copy)
            return false;
        *copy = (kz_value){child->form, child->name, child->text,
                           child->file, child->line, .parent = to};
        if (!copy_children(document, child, copy, error))
            return false;
    }
    return true;
}

kz_document *kz_document_copy(const kz_document *original, kz_error *error) {
    kz_document *document = kz_document_new("", error);
    if (!document)
        return NULL;
    document->root->file = document->path = original->path;
    document->includes = original->includes;
    document->begun_by_0_1 = original->begun_by_0_1;
    document->memory = original->memory;
    if (copy_children(document, original->root, document->root, error))
        return document;
    kz_document_free(document);
    return NULL;
}

void kz_document_free(kz_document *document) {
    while (document && document->blocks) {
        struct kz_block *block = document->blocks;
        document->blocks = block->next;
        free(block);
    }
    free(document);
}

void *kz_document_allocate(kz_document *document, size_t count, size_t size, kz_error *error) {
    struct kz_block *block = kz_allocate(1, sizeof *block + count * size, error);
    if (!block)
        return NULL;
    block->next = document->blocks;
    document->blocks = block;
    return block->memory;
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
        value->name = kz_document_format(document, error, "%s", name);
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
        if (child->name && strcmp(child->name, name) == 0)
            return child;
    return NULL;
}

void kz_value_append_key(const kz_value *value, char *text, size_t size) {
    if (!value->parent)
        return;
    kz_value_append_key(value->parent, text, size);
    kz_append(text, size, "%s", value->parent->parent ? "." : "");
    if (value->name) {
        kz_append(text, size, "%s", value->name);
        return;
    }
    int index = 0;
    for (const kz_value *before = value->parent->first; before != value; before = before->next)
        index++;
    kz_append(text, size, "[%d]", index);
}

void kz_value_source(const kz_value *value, char *text, size_t size) {
    char path[256] = "";
    kz_value_append_key(value, path, sizeof path);
    text[0] = '\0';
    if (!value->file) {
        kz_append(text, size, "--set %s", path);
        return;
    }
    /* Of a long file name the end says most, and the key must still fit. */
    size_t length = strlen(value->file);
    size_t cut = length > size / 2 ? length - size / 2 : 0;
    kz_append(text, size, "%s%s", cut ? "..." : "", value->file + cut);
    if (value->line)
        kz_append(text, size, ":%d", value->line);
    if (*path)
        kz_append(text, size, ": %s", path);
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
