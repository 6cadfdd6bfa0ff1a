#include <sinsp/text.h>

#include <string.h>

/* No name is longer, so a longer word is near none. */
#define WORD_LIMIT 64

static char folded(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? (char)(letter - 'A' + 'a') : letter;
}

static unsigned least(unsigned one, unsigned other)
{
    return one < other ? one : other;
}

/* Insertions, deletions, replacements and swaps of neighbours, ignoring case. */
static unsigned edits_between(struct scap_bytes word, struct scap_bytes name)
{
    uint8_t edits[WORD_LIMIT + 1][WORD_LIMIT + 1];
    for (size_t i = 0; i <= word.size; i++) {
        for (size_t j = 0; j <= name.size; j++) {
            if (!i || !j) {
                edits[i][j] = (uint8_t)(i + j);
                continue;
            }
            char typed = folded(word.data[i - 1]), meant = folded(name.data[j - 1]);
            unsigned fewest = least(edits[i - 1][j], edits[i][j - 1]) + 1;
            fewest = least(fewest, edits[i - 1][j - 1] + (typed != meant));
            if (i > 1 && j > 1 && typed == folded(name.data[j - 2]) && meant == folded(word.data[i - 2]))
                fewest = least(fewest, edits[i - 2][j - 2] + 1);
            edits[i][j] = (uint8_t)fewest;
        }
    }
    return edits[word.size][name.size];
}

void sinsp_suggest(struct sinsp_suggestion *suggestion, const char *name)
{
    struct scap_bytes word = suggestion->word, offered = {name, strlen(name)};
    if (!word.size || word.size > WORD_LIMIT || offered.size > WORD_LIMIT)
        return;
    unsigned distance = edits_between(word, offered);
    unsigned allowed = word.size < 5 ? 1 : word.size < 10 ? 2 : 3;
    bool is_abbreviation = word.size >= 4 && word.size < offered.size && !memcmp(word.data, name, word.size);
    if (distance > allowed && !is_abbreviation)
        return;
    if (!suggestion->best || distance < suggestion->distance) {
        suggestion->best = name;
        suggestion->distance = distance;
    }
}
