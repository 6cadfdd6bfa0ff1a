/* The small texts that protocols are made of. */
#include "ground/text/append.h"
#include "model/requests/protocols/protocol.h"

#define DIGIT_LIMIT 18

void word_set_upper_case(struct word *word, struct scap_bytes text)
{
    text = bytes_up_to(text, sizeof word->letters);
    word->size = (uint8_t)text.size;
    for (size_t i = 0; i < text.size; i++)
        word->letters[i] = (char)(is_letter(text.data[i]) ? text.data[i] & ~' ' : text.data[i]);
}

void word_set_number(struct word *word, const char *prefix, unsigned number)
{
    char text[sizeof word->letters + TEXT_NUMBER_ROOM + TEXT_SLACK];
    const char *end = put_unsigned(put_string(text, prefix), number);
    word_set(word, (struct scap_bytes){text, (size_t)(end - text)});
}

bool word_is_among(const struct word *word, const char *list)
{
    char spaced[sizeof word->letters + sizeof "  "] = " ";
    memcpy(spaced + 1, word->letters, word->size);
    spaced[word->size + 1] = ' ';
    return word->size && strcspn(spaced + 1, " ") == word->size && strstr(list, spaced);
}

bool bytes_start_with_any_case(struct scap_bytes text, struct scap_bytes lower_case)
{
    if (text.size < lower_case.size)
        return false;
    for (size_t i = 0; i < lower_case.size; i++)
        if ((text.data[i] | ' ') != lower_case.data[i])
            return false;
    return true;
}

bool bytes_to_number(struct scap_bytes digits, uint64_t *number)
{
    if (!digits.size || digits.size > DIGIT_LIMIT)
        return false;
    *number = 0;
    for (size_t i = 0; i < digits.size; i++) {
        if (!is_digit(digits.data[i]))
            return false;
        *number = *number * 10 + (uint64_t)(digits.data[i] - '0');
    }
    return true;
}

enum guess guess_by_prefix(struct scap_bytes bytes, struct scap_bytes prefix)
{
    if (bytes.size >= prefix.size)
        return bytes_start_with(bytes, prefix) ? GUESS_YES : GUESS_NO;
    return bytes_start_with(prefix, bytes) ? GUESS_MORE : GUESS_NO;
}

size_t first_line(struct scap_bytes bytes, struct scap_bytes *line)
{
    *line = bytes_before(bytes, '\n');
    size_t size = line->size < bytes.size ? line->size + 1 : 0;
    if (line->size && line->data[line->size - 1] == '\r')
        line->size--;
    return size;
}
