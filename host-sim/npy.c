#include "host-sim/npy.h"

#include "host-sim/values.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#define MAGIC "\x93NUMPY"
enum { MAGIC_BYTES = 6, PREFIX_BYTES = 10, MAX_HEADER_BYTES = 65535, DATA_ALIGNMENT = 64 };
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the host is taken to be little-endian");

/* The header is a Python dictionary: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3)}. */
struct header {
    const char *cursor;
    struct array *array;
    bool big_endian, fortran_order;
};

static bool accept(struct header *header, const char *token)
{
    header->cursor += strspn(header->cursor, " \t\r\n");
    if (strncmp(header->cursor, token, strlen(token)) != 0)
        return false;
    header->cursor += strlen(token);
    return true;
}

static bool accept_string(struct header *header, char *text, size_t bytes)
{
    if (!accept(header, "'") && !accept(header, "\""))
        return false;
    const char *end = strchr(header->cursor, header->cursor[-1]);
    if (!end || (size_t)(end - header->cursor) >= bytes)
        return false;
    for (; header->cursor < end; header->cursor++)
        *text++ = isprint((unsigned char)*header->cursor) ? *header->cursor : '?';
    *text = '\0';
    header->cursor++;
    return true;
}

static enum status malformed(const char *expected)
{
    return FAIL(BAD_INPUT, "the .npy header is damaged: expected %s", expected);
}

static enum status parse_type(struct header *header)
{
    char text[32] = "";
    if (accept(header, "["))
        return FAIL(BAD_INPUT, "holds a structured type; save each field as an array of its own");
    if (!accept_string(header, text, sizeof text))
        return malformed("a type such as '<f4'");
    header->big_endian = text[0] == '>';
    const char *letter = text + (text[0] && strchr("<>|=", text[0]));
    char *end = NULL;
    const long bytes = strtol(letter + 1, &end, 10);
    header->array->dtype = *end ? NULL : dtype_of_numpy(*letter, bytes);
    if (!header->array->dtype)
        return FAIL(BAD_INPUT,
                    "the type '%s' is not supported; save bools, integers, float16 to float64, "
                    "complex64 or complex128",
                    text);
    return SUCCESS;
}

static enum status parse_order(struct header *header)
{
    header->fortran_order = accept(header, "True");
    return header->fortran_order || accept(header, "False") ? SUCCESS : malformed("True or False");
}

static enum status parse_shape(struct header *header)
{
    struct array *array = header->array;
    if (!accept(header, "("))
        return malformed("a shape such as (2, 3)");
    for (bool more = true; !accept(header, ")"); more = accept(header, ",")) {
        if (!more || !isdigit((unsigned char)*header->cursor))
            return malformed("a shape such as (2, 3)");
        if (array->rank == GPUOPS_MAX_RANK)
            return FAIL(BAD_INPUT, "has more than %d axes; reshape it", GPUOPS_MAX_RANK);
        char *end = NULL;
        array->shape[array->rank++] = strtoll(header->cursor, &end, 10);
        header->cursor = end + (*end == 'L'); /* As Python 2 wrote them. */
    }
    return SUCCESS;
}

static enum status parse_header(struct header *header)
{
    static const struct {
        const char *key;
        enum status (*parse)(struct header *header);
    } fields[] = {{"descr", parse_type}, {"fortran_order", parse_order}, {"shape", parse_shape}};
    enum { FIELD_COUNT = sizeof fields / sizeof *fields };
    bool seen[FIELD_COUNT] = {false};
    for (int i = 0; i < FIELD_COUNT; i++) {
        char key[16] = "";
        const bool has_key = accept(header, i ? "," : "{") &&
                             accept_string(header, key, sizeof key) && accept(header, ":");
        int field = 0;
        while (field < FIELD_COUNT && strcmp(fields[field].key, key) != 0)
            field++;
        if (!has_key || field == FIELD_COUNT || seen[field])
            return malformed("'descr', 'fortran_order' and 'shape', once each");
        seen[field] = true;
        TRY(fields[field].parse(header));
    }
    accept(header, ",");
    return accept(header, "}") ? SUCCESS : malformed("}");
}

static enum status read_exactly(FILE *file, void *bytes, size_t count, const char *part)
{
    if (fread(bytes, 1, count, file) == count)
        return SUCCESS;
    if (ferror(file))
        return FAIL(BAD_INPUT, "%s", strerror(errno));
    return FAIL(BAD_INPUT, "the file ends within its %s", part);
}

static enum status read_header(FILE *file, char text[MAX_HEADER_BYTES + 1])
{
    unsigned char start[MAGIC_BYTES + 2] = {0};
    TRY(read_exactly(file, start, sizeof start, "header"));
    if (!memcmp(start, "PK", 2))
        return FAIL(BAD_INPUT, "is an archive (.npz); unzip it and give one of its .npy files");
    if (memcmp(start, MAGIC, MAGIC_BYTES) != 0)
        return FAIL(BAD_INPUT, "is not a .npy file; write it with numpy.save");
    const int version = start[MAGIC_BYTES];
    if (version < 1 || version > 3)
        return FAIL(BAD_INPUT, "has .npy version %d; versions 1 to 3 are supported", version);
    uint32_t length = 0;
    TRY(read_exactly(file, &length, version == 1 ? 2 : 4, "header"));
    if (length > MAX_HEADER_BYTES)
        return FAIL(BAD_INPUT, "claims a header of %" PRIu32 " bytes; the limit is %d", length,
                    MAX_HEADER_BYTES);
    text[length] = '\0';
    return read_exactly(file, text, length, "header");
}

static enum status check_claimed_size(FILE *file, const struct array *array)
{
    struct stat facts;
    if (fstat(fileno(file), &facts) != 0 || !S_ISREG(facts.st_mode))
        return SUCCESS;
    double claimed = array->dtype->bytes;
    for (int axis = 0; axis < array->rank; axis++)
        claimed *= (double)array->shape[axis];
    const double held = (double)(facts.st_size - ftello(file));
    if (claimed > held)
        return FAIL(BAD_INPUT,
                    "the header claims %s, which is %.15g bytes, but %.15g follow; the file is cut "
                    "short or damaged",
                    array_label(array).text, claimed, held);
    return SUCCESS;
}

static void swap_bytes(unsigned char *bytes, size_t count, size_t word_bytes)
{
    for (unsigned char *word = bytes; word < bytes + count; word += word_bytes)
        for (size_t low = 0, high = word_bytes - 1; low < high; low++, high--) {
            const unsigned char kept = word[low];
            word[low] = word[high];
            word[high] = kept;
        }
}

static enum status read_array(FILE *file, struct array *array)
{
    char text[MAX_HEADER_BYTES + 1];
    TRY(read_header(file, text));
    struct header header = {.cursor = text, .array = array};
    TRY(parse_header(&header));
    TRY(check_claimed_size(file, array));
    TRY(array_allocate(array, header.fortran_order ? COLUMN_MAJOR : ROW_MAJOR));
    const struct dtype *dtype = array->dtype;
    const size_t bytes = (size_t)array_count(array) * dtype->bytes;
    TRY(read_exactly(file, array->memory, bytes, "data"));
    if (header.big_endian)
        swap_bytes(array->memory, bytes, dtype->bytes / (dtype->kind == KIND_COMPLEX ? 2 : 1));
    for (size_t i = 0; dtype->kind == KIND_BOOL && i < bytes; i++)
        array->memory[i] = array->memory[i] != 0;
    return SUCCESS;
}

enum status npy_read(const char *path, struct array *array)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return FAIL(BAD_INPUT, "%s: %s", path, strerror(errno));
    const enum status status = read_array(file, array);
    fclose(file);
    return status == SUCCESS ? SUCCESS : FAIL(status, "%s: %s", path, failure_message());
}

static void write_array(FILE *file, const struct array *array)
{
    const struct dtype *dtype = array->dtype;
    char text[128 + sizeof(struct label)];
    size_t used = (size_t)snprintf(text, sizeof text,
                                   "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (",
                                   dtype->bytes == 1 ? '|' : '<', dtype->letter, dtype->bytes);
    for (int axis = 0; axis < array->rank; axis++)
        used += (size_t)snprintf(text + used, sizeof text - used, "%s%" PRId64, axis ? ", " : "",
                                 array->shape[axis]);
    used +=
        (size_t)snprintf(text + used, sizeof text - used, "%s), }", array->rank == 1 ? "," : "");
    const int data_start = (PREFIX_BYTES + (int)used + DATA_ALIGNMENT) & -DATA_ALIGNMENT;
    const int length = data_start - PREFIX_BYTES;
    fprintf(file, MAGIC "%c%c%c%c%-*s\n", 1, 0, length & 0xFF, length >> 8, length - 1, text);
    fwrite(array->memory, dtype->bytes, (size_t)array_count(array), file);
}

enum status npy_write(FILE *file, struct array *array)
{
    if (array->dtype->letter) {
        write_array(file, array);
        return SUCCESS;
    }
    struct array widened = {0};
    const enum status status = array_cast(&widened, array, dtype_named("f32"));
    if (status == SUCCESS)
        write_array(file, &widened);
    array_release(&widened);
    return status;
}
