#include "io/records/species_names.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define TIMES "×"
#define LATIN_ENDINGS "a|us|um|is|i|ae|ens|ans|es|or|ex|ix|ax|ys|ops"
#define RANKS "subsp|ssp|var|subvar|f|forma|cv|agg|sensu|complex|group|x"
#define STAGES "adult|adults|larva|larvae|nymph|nymphs|egg|eggs|juvenile|juveniles|male|female"

/* kz_append would take a third of the time that a large download needs. */
static void add_letters(char name[KZ_BARE_NAME], const char *letters, size_t count) {
    size_t length = strlen(name);
    count = length + count < KZ_BARE_NAME ? count : KZ_BARE_NAME - 1 - length;
    memcpy(name + length, letters, count);
    name[length + count] = '\0';
}

/* The next word of a name, without what is in brackets; a hybrid's sign is "x". */
static bool next_word(const char **text, char word[KZ_BARE_NAME]) {
    const char *at = *text + strspn(*text, " _");
    while (*at == '(' && strchr(at, ')')) {
        at = strchr(at, ')') + 1;
        at += strspn(at, " _");
    }
    bool sign = strncmp(at, TIMES, strlen(TIMES)) == 0;
    size_t length = sign ? strlen(TIMES) : strcspn(at, " _.");
    length += !sign && at[length] == '.';
    *word = '\0';
    add_letters(word, sign ? "x" : at, sign ? 1 : length);
    *text = at + length;
    return length > 0;
}

static bool ends_in(const char *word, const char *endings) {
    size_t length = strlen(word);
    for (size_t tail = 1; tail <= 3 && tail < length; tail++)
        if (kz_is_among(word + length - tail, endings))
            return true;
    return false;
}

/* Whether what follows two words is an author or a lower rank, and not more of a common name. */
static bool ends_after_two_words(const char *text) {
    char words[3][KZ_BARE_NAME];
    for (int i = 0; i < 2; i++)
        next_word(&text, words[i]);
    if (!*text || strpbrk(text, ".,&0123456789") ||
        (strchr(words[0], '.') && !kz_is_among(words[0], "St.")) || !next_word(&text, words[2]))
        return true;
    int latin = 0;
    for (int i = 0; i < 3; i++)
        latin += ends_in(words[i], LATIN_ENDINGS);
    bool author = islower((unsigned char)*words[1]) && isupper((unsigned char)*words[2]);
    return latin + author >= 2 || kz_is_among(words[1], "x") || kz_is_among(words[2], RANKS) ||
           strcasecmp(words[0], words[1]) == 0 || strcasecmp(words[1], words[2]) == 0 ||
           (islower((unsigned char)*words[2]) && ends_in(words[2], "ii|cum|cus|sis|tum|tus"));
}

kz_species_name kz_species_name_of(const char *text, bool scientific) {
    kz_species_name name = {0};
    bool common = !scientific && !ends_after_two_words(text);
    char word[KZ_BARE_NAME];
    int words = 0;
    while (next_word(&text, word)) {
        bool sign = kz_is_among(word, "x");
        name.hybrid |= sign && words >= 2 && *text;
        bool first_two = !name.hybrid && !sign && words++ < 2;
        name.narrow |= !name.hybrid && !sign && !first_two && islower((unsigned char)*word);
        if (name.hybrid || first_two || (common && !sign && !kz_is_among(word, STAGES))) {
            add_letters(name.text, " ", *name.text ? 1 : 0);
            add_letters(name.text, word, strlen(word));
        }
    }
    return name;
}

static bool is_lower_case(const char *word) {
    return !word[strspn(word, "abcdefghijklmnopqrstuvwxyz-")];
}

bool kz_looks_like_binomial(const char *text) {
    char genus[KZ_BARE_NAME];
    char epithet[KZ_BARE_NAME];
    kz_species_name name = kz_species_name_of(text, true);
    bool capitals = *name.text && !strpbrk(name.text, "abcdefghijklmnopqrstuvwxyz");
    for (char *letter = name.text + 1; capitals && *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    const char *rest = name.text;
    if (!ends_after_two_words(text) || !next_word(&rest, genus) || !next_word(&rest, epithet) ||
        !isupper((unsigned char)*genus) || !is_lower_case(epithet) || strlen(epithet) < 4 ||
        kz_is_among(epithet, "area|data|camera"))
        return false;
    return strcasecmp(genus, epithet) == 0 ||
           (ends_in(epithet, LATIN_ENDINGS) &&
            (strchr(genus, '.') ||
             (is_lower_case(genus + 1) && ends_in(genus, LATIN_ENDINGS "|on|o|as|os|er"))));
}

bool kz_abbreviates(const char *brief, const char *name) {
    size_t letters = strcspn(brief, ". ");
    const char *epithets[2] = {strchr(brief, ' '), strchr(name, ' ')};
    return epithets[0] && epithets[1] && letters > 0 && (brief[letters] == '.' || letters <= 2) &&
           strncasecmp(brief, name, letters) == 0 && strcasecmp(epithets[0], epithets[1]) == 0;
}
