/* libconfig 1.5 wraps large integers, refuses [1, 2.5] and reads "C:\new" as control characters, so
 * it is handed an edited text: each number is a marked string that keeps its spelling, and each
 * array is a list. Included files are pasted in, so that they are edited too. */
#include "scenario/schema/syntax.h"

#include "base/path.h"
#include "base/units.h"

#include <ctype.h>
#include <errno.h>
#include <libconfig.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#define NUMBER_MARK "\1"
#define WORD_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+-*"
#define SPACES " \t\r\n"

/* A run of edited lines that come from one file. */
typedef struct {
    int edited_line, line;
    const char *file, *text;
} source_span;

typedef struct {
    kz_document *document;
    kz_error *error;
    FILE *edited;
    int edited_line, includes, nesting;
    bool after_key; /* the last sign was = or :, so what follows is no entry of a list */
    source_span spans[2 * KZ_MAX_INCLUDES + 1];
    int span_count;
} editor;

char *kz_document_load(kz_document *document, const char *path, kz_error *error) {
    FILE *file = fopen(path, "rb");
    char *bytes = file ? kz_allocate(KZ_MAX_SCENARIO_BYTES + 1, 1, error) : NULL;
    size_t length = bytes ? fread(bytes, 1, KZ_MAX_SCENARIO_BYTES + 1, file) : 0;
    bool ok = bytes != NULL;
    if (!file || ferror(file))
        ok = kz_refuse(error, "cannot read %s: %s", path, strerror(errno));
    else if (ok && memchr(bytes, '\0', length))
        ok = kz_refuse(error, "%s is not a scenario: it must be plain text, saved as UTF-8", path);
    else if (length > KZ_MAX_SCENARIO_BYTES)
        ok = kz_refuse(error, "%s is larger than a scenario may be (8 MiB)", path);
    for (size_t i = 0; ok && i < length; i++)
        if (bytes[i] == '\r' && bytes[i + 1] != '\n')
            bytes[i] = '\n';
    char *text = ok ? kz_document_format(document, error, "%s", bytes) : NULL;
    free(bytes);
    if (file)
        fclose(file);
    return text;
}

/* The length of the folder's path without its last part, if ".." leads there; or else -1. */
static int parent_length(const char *file, int folder) {
    char path[PATH_MAX];
    if (folder < 2 || folder > PATH_MAX)
        return -1;
    snprintf(path, sizeof path, "%.*s", folder - 1, file);
    const char *name = kz_file_name(path);
    struct stat found;
    bool is_plain = name[strspn(name, ".")] && lstat(path, &found) == 0 && S_ISDIR(found.st_mode);
    return is_plain ? (int)(name - path) : -1;
}

char *kz_document_join(kz_document *document, const char *file, const char *path, kz_error *error) {
    int folder = *path == '/' ? 0 : (int)(kz_file_name(file) - file);
    while (strncmp(path, "../", 3) == 0 && path[3] && path[3] != '/') {
        int parent = parent_length(file, folder);
        if (parent < 0)
            break;
        folder = parent;
        path += 3;
    }
    return kz_document_format(document, error, "%.*s%s", folder, file, path);
}

static const source_span *span_at(const editor *edit, int edited_line, int *line) {
    const source_span *at = &edit->spans[edit->span_count - 1];
    while (at > edit->spans && at->edited_line > edited_line)
        at--;
    *line = at->line + edited_line - at->edited_line;
    return at;
}

static bool refuse_line(const editor *edit, int edited_line, const char *problem) {
    int line;
    const source_span *at = span_at(edit, edited_line, &line);
    const char *text = at->text;
    for (int i = 1; i < line && strchr(text, '\n') && strchr(text, '\n')[1]; i++)
        text = strchr(text, '\n') + 1;
    text += strspn(text, " \t");
    size_t length = strcspn(text, "\r\n");
    kz_error_set(edit->error, KZ_BAD_INPUT, "in `%.*s`: %s", length < 160 ? (int)length : 160, text,
                 problem);
    if (at->file)
        kz_error_prefix(edit->error, "%s:%d", at->file, line);
    return false;
}

static void copy_text(editor *edit, const char *text, size_t length) {
    fwrite(text, 1, length, edit->edited);
    for (size_t i = 0; i < length; i++)
        edit->edited_line += text[i] == '\n';
}

static size_t comment_length(const char *text) {
    if (*text == '#' || strncmp(text, "//", 2) == 0)
        return strcspn(text, "\n");
    const char *end = strncmp(text, "/*", 2) == 0 ? strstr(text + 2, "*/") : NULL;
    return end ? (size_t)(end + 2 - text) : 0;
}

/* Text that was copied from a web page has no-break spaces. */
static size_t space_length(const char *text) {
    return strncmp(text, "\xC2\xA0", 2) == 0 ? 2 : strspn(text, SPACES);
}

static const char *skip_blanks(const char *text) {
    for (size_t length = 1; length; text += length)
        length = space_length(text) ? space_length(text) : comment_length(text);
    return text;
}

/* Each of these copies one token, and returns what follows it or NULL. */

static const char *refuse_token(const editor *edit, const char *problem) {
    refuse_line(edit, edit->edited_line, problem);
    return NULL;
}

static const char *edit_string(editor *edit, const char *text) {
    const char *end = text + 1;
    for (; *end && *end != '"'; end++)
        if (*end == '\\' && *++end != '\\' && *end != '"')
            return refuse_token(edit, "a backslash starts an escape; write paths with forward "
                                      "slashes, as in \"C:/data/hosts.tif\"");
    if (!*end)
        return refuse_token(edit, "a double quote on this line or before it is never closed");
    /* libconfig joins strings that follow each other, and would read ["1" "5"] as 15. */
    if (!edit->after_key && *skip_blanks(end + 1) == '"')
        return refuse_token(edit, "a comma is missing between two values");
    copy_text(edit, text, (size_t)(end + 1 - text));
    return end + 1;
}

static const char *edit_word(editor *edit, const char *text) {
    int length = (int)strspn(text, WORD_LETTERS);
    if (isalpha((unsigned char)*text) || *text == '*' || *text == '_') {
        copy_text(edit, text, (size_t)length);
        return text + length;
    }
    const char *next = skip_blanks(text + length);
    if (isdigit((unsigned char)*next) || *next == '"')
        return refuse_token(edit, "a comma is missing after a number, or it has a space in it");
    /* The L of libconfig's long integers is not needed. */
    int digits = length - (text[length - 1] == 'L');
    fprintf(edit->edited, "\"" NUMBER_MARK "%.*s\"", digits, text);
    return text + length;
}

static bool edit_text(editor *edit, const char *text, const char *file);

static const char *edit_include(editor *edit, const char *text) {
    int line;
    source_span outer = *span_at(edit, edit->edited_line, &line);
    const char *name = text + strlen("@include");
    name += strspn(name, " \t");
    int length = *name == '"' ? (int)strcspn(name + 1, "\"\n") : 0;
    if (!outer.file || !length || name[length + 1] != '"')
        return refuse_token(edit, "write @include \"FILE\" in a scenario file");
    if (++edit->includes > KZ_MAX_INCLUDES || ftell(edit->edited) > KZ_MAX_SCENARIO_BYTES)
        return refuse_token(edit, "more than 64 includes or 8 MiB; does a file include itself?");
    char *path = kz_document_format(edit->document, edit->error, "%.*s", length, name + 1);
    path = path ? kz_document_join(edit->document, outer.file, path, edit->error) : NULL;
    struct stat kind;
    if (path && stat(path, &kind) == 0 && !S_ISREG(kind.st_mode))
        return refuse_token(edit, "only an ordinary file can be included");
    char *included = path ? kz_document_load(edit->document, path, edit->error) : NULL;
    if (!included) {
        kz_error_prefix(edit->error, "%s:%d", outer.file, line);
        return NULL;
    }
    kz_include *listed = kz_document_allocate(edit->document, 1, sizeof *listed, edit->error);
    if (!listed)
        return NULL;
    *listed = (kz_include){path, edit->document->includes};
    edit->document->includes = listed;
    copy_text(edit, "\n", 1);
    if (!edit_text(edit, included, path))
        return NULL;
    copy_text(edit, "\n", 1);
    edit->spans[edit->span_count++] =
        (source_span){edit->edited_line, line, outer.file, outer.text};
    return name + length + 2;
}

static const char *edit_sign(editor *edit, const char *text) {
    edit->nesting += (strchr("([{", *text) != NULL) - (strchr(")]}", *text) != NULL);
    edit->after_key = *text == '=' || *text == ':';
    if (edit->nesting > KZ_MAX_NESTING)
        return refuse_token(edit, "lists and groups nest more than 32 deep");
    if (strncmp(text, "/*", 2) == 0)
        return refuse_token(edit, "this comment is never closed with */");
    const char *next = *text == ',' ? skip_blanks(text + 1) : "";
    if (*next != ')' && *next != ']') /* a comma may end a list */
        copy_text(edit, *text == '[' ? "(" : *text == ']' ? ")" : text, 1);
    return text + 1;
}

static bool edit_text(editor *edit, const char *text, const char *file) {
    if (strncmp(text, "\xEF\xBB\xBF", 3) == 0)
        text += 3;
    edit->spans[edit->span_count++] = (source_span){edit->edited_line, 1, file, text};
    while (text && *text) {
        const char *token = skip_blanks(text);
        for (; text < token; text++)
            copy_text(edit, *text == '\n' ? "\n" : " ", 1);
        if (*text == '"')
            text = edit_string(edit, text);
        else if (strspn(text, WORD_LETTERS))
            text = edit_word(edit, text);
        else if (strncmp(text, "@include", 8) == 0)
            text = edit_include(edit, text);
        else if (*text)
            text = edit_sign(edit, text);
    }
    return text != NULL;
}

static bool take_setting(editor *edit, const config_setting_t *setting, kz_value *value) {
    if (config_setting_is_scalar(setting)) {
        const char *text = config_setting_get_string(setting);
        bool number = text && *text == *NUMBER_MARK;
        value->form = text && !number ? KZ_STRING : KZ_WORD;
        if (!text)
            text = config_setting_get_bool(setting) ? "true" : "false";
        value->text = kz_document_format(edit->document, edit->error, "%s", text + number);
        if (value->text && strpbrk(value->text, NUMBER_MARK))
            return kz_refuse_value(edit->error, value, "a comma is missing between two values");
        return value->text != NULL;
    }
    value->form = config_setting_is_group(setting) ? KZ_GROUP : KZ_LIST;
    for (int i = 0; i < config_setting_length(setting); i++) {
        const config_setting_t *member = config_setting_get_elem(setting, (unsigned)i);
        kz_value *child =
            kz_value_add(edit->document, value, config_setting_name(member), edit->error);
        if (!child)
            return false;
        child->file = span_at(edit, (int)config_setting_source_line(member), &child->line)->file;
        if (!take_setting(edit, member, child))
            return false;
    }
    return true;
}

static bool refuse_syntax(const editor *edit, const config_t *parsed) {
    bool twice = strstr(config_error_text(parsed), "duplicate");
    return refuse_line(edit, config_error_line(parsed),
                       twice ? "this key is given twice (a duplicate); keep one"
                             : "syntax error, here or just before. Write key = value; with text "
                               "and units in \"plain double quotes\", decimals with a point, and "
                               "each bracket closed");
}

/* libconfig 1.5 leaks the string at which it meets a syntax error. */
static bool read_string(config_t *parsed, const char *text) {
#ifdef __SANITIZE_ADDRESS__
    __lsan_disable();
#endif
    /* libconfig leaves the thread in the process's locale. */
    locale_t own = uselocale((locale_t)0);
    bool ok = config_read_string(parsed, text);
    uselocale(own);
#ifdef __SANITIZE_ADDRESS__
    __lsan_enable();
#endif
    return ok;
}

/* Without a file, the text is one value. */
static bool parse_into(kz_document *document, const char *text, const char *file, kz_value *value,
                       kz_error *error) {
    char *edited = NULL;
    size_t size;
    editor edit = {.document = document, .error = error, .edited_line = 1, .after_key = !file};
    edit.edited = open_memstream(&edited, &size);
    if (!edit.edited)
        return kz_fail(error, "out of memory");
    fputs(file ? "" : "value = ", edit.edited);
    bool ok = edit_text(&edit, text, file);
    if (fclose(edit.edited) != 0)
        ok = kz_fail(error, "out of memory");
    config_t parsed;
    config_init(&parsed);
    ok = ok && (read_string(&parsed, edited) || refuse_syntax(&edit, &parsed));
    const config_setting_t *root = config_root_setting(&parsed);
    if (ok && !file && config_setting_length(root) != 1)
        ok = kz_refuse(error, "`%s` is more than one value", text);
    ok = ok && take_setting(&edit, file ? root : config_setting_get_elem(root, 0), value);
    config_destroy(&parsed);
    free(edited);
    return ok;
}

bool kz_document_parse(kz_document *document, const char *text, kz_error *error) {
    document->text = kz_document_format(document, error, "%s", text);
    return document->text && parse_into(document, text, document->path, document->root, error);
}

bool kz_value_assign(kz_document *document, kz_value *value, const char *text, kz_error *error) {
    value->first = value->last = NULL;
    value->text = NULL;
    value->count = 0;
    if (strcmp(text, "()") == 0 || strcmp(text, "{}") == 0) {
        value->form = *text == '(' ? KZ_LIST : KZ_GROUP;
        return true;
    }
    if (strspn(text, "([{\""))
        return parse_into(document, text, NULL, value, error);
    double number;
    bool word = kz_parse_number(text, &number) || strcasecmp(text, "true") == 0 ||
                strcasecmp(text, "false") == 0;
    value->form = word ? KZ_WORD : KZ_STRING;
    value->text = kz_document_text(document, text, error);
    return value->text != NULL;
}
