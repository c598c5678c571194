#include "io/records/status_words.h"

#include "base/phrase.h"
#include "base/units.h"

#include <string.h>

#define NEGATIONS "not|no|non|none|never|nothing|nil|zero|without"
#define FINDINGS                                                                                   \
    "present|presence|detected|detect|detection|detections|found|find|finds|seen|observed|"        \
    "sighted|sighting|sightings|positive|infested|infestation|infected|infection|occupied|"        \
    "invaded|caught|catch|captured|capture|captures|trapped|evidence|sign|signs|located"
#define FILLERS                                                                                    \
    "species|pest|target|organism|specimen|specimens|individuals|population|is|was|were|are|yet|"  \
    "but|and|of|any|longer|currently|surveyed|searched|checked|inspected|tested|survey|by|"        \
    "confirmed|verified|successfully|locally|declared|now|result|test|widespread|localised|"       \
    "localized|id|identification"

enum { LONGEST_NEGATION = 4 }; /* in words */

/* Whole values, without their spaces and punctuation. */
static const struct {
    kz_status_word word;
    const char *spellings;
} WORDS[] = {
    {{KZ_STATUS_PRESENT, KZ_WORD_ANSWER}, "true|t|yes|y|p|x|oui|ja|si|sí|sim|wahr|vrai"},
    {{KZ_STATUS_ABSENT, KZ_WORD_ANSWER}, "false|f|no|n|a|non|nein|nee|não|falsch|faux"},
    {{KZ_STATUS_PRESENT, KZ_WORD_PLAIN},
     "present|presence|positive|pos|detected|established|infested|infected|présent|présente|"
     "présence|presente|presencia|aanwezig|anwesend|vorhanden|positif|positiv|positivo|positief|"
     "détecté|detectado|nachgewiesen"},
    {{KZ_STATUS_PRESENT, KZ_WORD_COMMON},
     "found|seen|observed|sighted|collected|caught|captured|trapped|confirmed|verified|treated|"
     "occupied|invaded|detection|detect|pres|stocked|locallyestablished|naturalised|naturalized|"
     "extant|common|rare|irregular|sighting|catch|diseased|symptomatic|befall|befallen|transient"},
    {{KZ_STATUS_ABSENT, KZ_WORD_PLAIN},
     "absent|absence|absences|negative|neg|undetected|notdetected|nondetect|nondetection|"
     "nondetected|notpresent|notfound|notseen|notobserved|uninfested|uninfected|unoccupied|"
     "uninvaded|pseudoabsence|pseudoabsent|pestfree|diseasefree|absente|ausente|ausencia|assente|"
     "afwezig|abwesend|négatif|negatif|negativ|negativo|negatief|nondétecté|nondétectée|"
     "nondetecte|nodetectado|nichtnachgewiesen|nichtgefunden|nichtvorhanden|keinnachweis|"
     "nietaangetroffen|nietgevonden|nilreturn|nilrecord|nullrecord|zerorecord|zerocount|"
     "zeroabundance|keinbefall|befallsfrei"},
    {{KZ_STATUS_ABSENT, KZ_WORD_COMMON},
     "none|nil|nothing|zero|nd|abs|background|noamplification|noamp|notamplified|noct|nocq|"
     "belowlod|bdl|belowdetection|belowdetectionlimit|belowlimitofdetection"},
    {{KZ_STATUS_GONE, KZ_WORD_PLAIN},
     "eradicated|extirpated|extinct|failed|eliminated|exterminated|diedout|failedtoestablish|"
     "nolongerpresent|éradiqué|erradicado"},
    {{KZ_STATUS_UNSURE, KZ_WORD_COMMON},
     "unknown|doubtful|uncertain|unsure|pending|inconclusive|undetermined|unconfirmed|unverified|"
     "notconfirmed|notsurveyed|unsurveyed|notsampled|nottested|notchecked|notrecorded|nodata|"
     "unprocessed|untested|unchecked|notknown|noinformation"},
    {{KZ_STATUS_REJECTED, KZ_WORD_COMMON},
     "misidentified|misidentification|falsepositive|rejected|incorrect|notaccepted|erroneous|"
     "notacceptedincorrect|notacceptedunabletoverify|excluded"},
    {{KZ_STATUS_CAPTIVE, KZ_WORD_COMMON}, KZ_CAPTIVE_WORDS},
};

static kz_status_word look_up(const char *text) {
    char bare[KZ_BARE_NAME];
    kz_bare_name(text, bare);
    for (size_t i = 0; i < sizeof WORDS / sizeof *WORDS; i++)
        if (kz_is_among(bare, WORDS[i].spellings))
            return WORDS[i].word;
    return (kz_status_word){KZ_STATUS_UNKNOWN, KZ_WORD_COMMON};
}

/* "none found", "EAB not detected", "no egg masses seen", "no sign of it" */
static kz_status_word read_negation(const kz_phrase *phrase, const char *text) {
    int findings = kz_phrase_count(phrase, FINDINGS);
    const char *last = phrase->words[phrase->count - 1];
    bool one_clause = !strpbrk(text, ",;") && !kz_phrase_count(phrase, "but|only|other|new|more");
    if (findings > 0 && 1 + findings + kz_phrase_count(phrase, FILLERS) == phrase->count &&
        (findings == 1 || one_clause))
        return (kz_status_word){KZ_STATUS_ABSENT, KZ_WORD_PLAIN};
    bool ends_so = findings == 1 && kz_is_among(last, FINDINGS) &&
                   (kz_is_among(phrase->words[0], "no") ||
                    kz_is_among(phrase->words[phrase->count - 2], NEGATIONS));
    bool starts_so =
        kz_is_among(phrase->words[0], NEGATIONS) && kz_is_among(phrase->words[1], FINDINGS);
    return (kz_status_word){one_clause && (ends_so || starts_so) ? KZ_STATUS_ABSENT
                                                                 : KZ_STATUS_UNKNOWN,
                            KZ_WORD_LIKELY};
}

/* "confirmed absent", "pest eradicated", "PCR negative" */
static kz_status_word read_statement(const kz_phrase *phrase) {
    kz_status_word found = {KZ_STATUS_UNKNOWN, KZ_WORD_COMMON};
    int others = 0;
    for (int i = 0; i < phrase->count; i++) {
        kz_status_word word = look_up(phrase->words[i]);
        if (word.specificity != KZ_WORD_PLAIN)
            others += !kz_is_among(phrase->words[i], FILLERS);
        else if (found.meaning == KZ_STATUS_UNKNOWN || found.meaning == word.meaning)
            found = word;
        else
            return (kz_status_word){KZ_STATUS_UNKNOWN, KZ_WORD_LIKELY};
    }
    /* "target found" */
    if (found.meaning == KZ_STATUS_UNKNOWN && others == 1 &&
        kz_phrase_count(phrase, FINDINGS) == 1 &&
        kz_is_among(phrase->words[phrase->count - 1], FINDINGS))
        return look_up(phrase->words[phrase->count - 1]);
    /* "possibly present" and "eradication failed" do not mean what one of their words does. */
    if (others > 0 && found.meaning != KZ_STATUS_UNKNOWN)
        return (kz_status_word){KZ_STATUS_UNKNOWN, found.meaning == KZ_STATUS_PRESENT
                                                       ? KZ_WORD_COMMON
                                                       : KZ_WORD_LIKELY};
    return found;
}

static kz_status_word read_whole(const char *text) {
    double number;
    if (!*text)
        return (kz_status_word){KZ_STATUS_BLANK, KZ_WORD_COMMON};
    if (kz_is_among(text, "?"))
        return (kz_status_word){KZ_STATUS_UNSURE, KZ_WORD_COMMON};
    if (*text == '<' && kz_spells(text, "lod|dl|mdl|detectionlimit"))
        return (kz_status_word){KZ_STATUS_ABSENT, KZ_WORD_COMMON};
    if (kz_is_among(text, "+|+ve|-ve"))
        return (kz_status_word){*text == '+' ? KZ_STATUS_PRESENT : KZ_STATUS_ABSENT,
                                text[1] ? KZ_WORD_PLAIN : KZ_WORD_ANSWER};
    if (kz_parse_number(text, &number) && (number == 0 || number == 1))
        return (kz_status_word){number == 1 ? KZ_STATUS_PRESENT : KZ_STATUS_ABSENT, KZ_WORD_ANSWER};
    /* Darwin Core may give a term by its address. */
    kz_status_word word = look_up(strstr(text, "://") ? strrchr(text, '/') : text);
    if (word.meaning != KZ_STATUS_UNKNOWN)
        return strchr(text, '?') ? (kz_status_word){KZ_STATUS_UNSURE, KZ_WORD_COMMON} : word;
    kz_phrase phrase = kz_phrase_of(text);
    int negations = kz_phrase_count(&phrase, NEGATIONS);
    if (phrase.count < 2 || phrase.count == KZ_PHRASE_WORDS || negations > 1)
        return word;
    if (negations == 0)
        return read_statement(&phrase);
    kz_status_word negation = read_negation(&phrase, text);
    bool specific = kz_phrase_count(&phrase, FINDINGS "|established") > 0;
    return specific ? negation : word;
}

static bool contradicts_presence(const char *detail) {
    kz_phrase phrase = kz_phrase_of(detail);
    kz_status_word whole = read_whole(detail);
    bool back = whole.meaning > KZ_STATUS_PRESENT || whole.specificity == KZ_WORD_LIKELY ||
                strchr(detail, '?') ||
                kz_phrase_count(&phrase, "captivity|cultivation|formerly|previously|possibly|"
                                         "probably|suspected|dead|" KZ_REMOVAL_WORDS) ||
                kz_spells(detail, "control|controlsample");
    for (int i = 0; i < phrase.count; i++) {
        kz_status_word word = look_up(phrase.words[i]);
        back |= word.meaning > KZ_STATUS_PRESENT && word.specificity != KZ_WORD_ANSWER;
    }
    return back;
}

/* EPPO's form is a status and then a detail: "Present, under eradication". */
kz_status_word kz_status_word_of(const char *text) {
    kz_status_word whole = read_whole(text);
    const char *detail = strpbrk(text, ",:(");
    detail = detail ? detail : strstr(text, " - ");
    if (whole.meaning != KZ_STATUS_UNKNOWN || !detail)
        return whole;
    char lead[KZ_BARE_NAME] = "";
    kz_append(lead, sizeof lead, "%.*s", (int)(detail - text), text);
    if (kz_spells(lead, "absent"))
        return (kz_status_word){kz_mentions(detail, "eradicated|extirpated|extinct|longer")
                                    ? KZ_STATUS_GONE
                                    : KZ_STATUS_ABSENT,
                                KZ_WORD_LIKELY};
    if (kz_spells(lead, "present|transient|positive|detected|established") &&
        !contradicts_presence(detail + strspn(detail, ",:( -")))
        return (kz_status_word){KZ_STATUS_PRESENT, KZ_WORD_COMMON};
    return whole;
}

bool kz_may_mean_absence(const char *text) {
    kz_status_word word = kz_status_word_of(text);
    if (word.meaning != KZ_STATUS_UNKNOWN) /* ND is also a state */
        return word.meaning == KZ_STATUS_ABSENT && word.specificity != KZ_WORD_ANSWER &&
               !kz_spells(text, "nd");
    if (kz_spells(
            text,
            "clean|clear|empty|healthy|asymptomatic|symptomless|unaffected|nontarget|"
            "blank|inactive|vacant|gone|gesund|leer|sain|vide|sano|gezond|leeg|" KZ_REMOVAL_WORDS))
        return true;
    kz_phrase phrase = kz_phrase_of(text);
    if (phrase.count == 0 || phrase.count > LONGEST_NEGATION || strpbrk(text, "0123456789") ||
        kz_mentions(text, "name|data|info|details|comment|comments|answer|value|photo|image"))
        return false;
    return kz_is_among(phrase.words[phrase.count - 1], "free|frei") ||
           kz_is_among(phrase.words[0],
                       "no|none|nothing|nil|null|zero|without|kein|keine|nichts|ohne|"
                       "geen|niets|aucun|aucune|rien|sans|pas|sin|sem|nada|ninguno|"
                       "ninguna|nessun|nessuno|nessuna|ingen|brak");
}

bool kz_means_captive(const char *text) {
    /* Darwin Core's degrees of establishment, by their addresses and their categories. */
    if (strstr(text, "://"))
        text = strrchr(text, '/');
    if (kz_spells(text, KZ_CAPTIVE_WORDS
                  "|livingspecimen|fossilspecimen|managed|d002|d003|categoryb1|categoryb2"))
        return true;
    return kz_mentions(text, "captive|captivity|cultivated|cultivation|planted") &&
           !kz_mentions(text, NEGATIONS "|escape|escaped|escapee|from|outside|wild|feral|released|"
                                        "naturalised|naturalized|spontaneous|formerly|unknown|or");
}
