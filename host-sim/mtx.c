#include "host-sim/mtx.h"

#include "host-sim/mtx_parse.h"
#include "host-sim/values.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

bool is_mtx_path(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && !strcasecmp(extension, ".mtx");
}

static enum status parse_file(const char *path, enum status (*read)(struct mtx_parser *, void *),
                              void *result)
{
    struct mtx_parser parser = {.file = fopen(path, "rb")};
    if (!parser.file)
        return FAIL(BAD_INPUT, "%s: %s", path, strerror(errno));
    enum status status = mtx_parse_header(&parser);
    if (status == SUCCESS)
        status = read(&parser, result);
    fclose(parser.file);
    free(parser.line);
    if (status != SUCCESS && parser.line_number)
        return FAIL(status, "%s: line %" PRId64 ": %s", path, parser.line_number,
                    failure_message());
    return status == SUCCESS ? SUCCESS : FAIL(status, "%s: %s", path, failure_message());
}

/* ---- Dense. ---- */

static enum status add_entry(void *user, const struct mtx_entry *entry)
{
    const struct array *array = user;
    const int64_t index =
        array->rank == 1 ? entry->row : entry->row * array->shape[1] + entry->column;
    void *element = array->memory + index * array->dtype->bytes;
    if (array->dtype->kind != KIND_INTEGER) {
        double *parts = element;
        /* Adding to 0 would lose the sign of -0. */
        for (size_t i = 0; i < array->dtype->bytes / sizeof *parts; i++)
            parts[i] = entry->value.parts[i] + (parts[i] == 0 ? -0.0 : parts[i]);
        return SUCCESS;
    }
    int64_t *integer = element;
    uint64_t *natural = element;
    if (array->dtype->code == GPUOPS_CODE_INT
            ? __builtin_add_overflow(*integer, entry->value.integer, integer)
            : __builtin_add_overflow(*natural, (uint64_t)entry->value.integer, natural))
        return FAIL(BAD_INPUT, "the sum of a repeated entry does not fit %s", array->dtype->name);
    return SUCCESS;
}

static enum status read_dense(struct mtx_parser *parser, void *result)
{
    struct array *array = result;
    *array = (struct array){.name = array->name,
                            .dtype = parser->dtype,
                            .rank = parser->vector ? 1 : 2,
                            .shape = {parser->rows, parser->vector ? 0 : parser->columns}};
    TRY(array_allocate(array, ROW_MAJOR));
    return mtx_parse_entries(parser, add_entry, array);
}

enum status mtx_read(const char *path, struct array *array)
{
    return parse_file(path, read_dense, array);
}

/* ---- CSR. ---- */

struct sparse {
    struct array *parts;
    int64_t *shape;
    struct mtx_entry *entries;
    int64_t count;
    int64_t *ends; /* Of each row, once its entries are placed. */
};

static enum status list_entry(void *user, const struct mtx_entry *entry)
{
    struct sparse *sparse = user;
    sparse->entries[sparse->count++] = *entry;
    sparse->ends[entry->row + 1]++;
    return SUCCESS;
}

static enum status allocate_vector(struct array *array, const struct dtype *dtype, int64_t length)
{
    *array = (struct array){.name = array->name, .dtype = dtype, .rank = 1, .shape = {length}};
    return array_allocate(array, ROW_MAJOR);
}

static void set_index(const struct array *array, int64_t position, int64_t index)
{
    if (array->dtype->bytes == sizeof(int32_t))
        ((int32_t *)array->memory)[position] = (int32_t)index;
    else
        ((int64_t *)array->memory)[position] = index;
}

static enum status read_sparse(struct mtx_parser *parser, void *result)
{
    struct sparse *sparse = result;
    struct array *indptr = sparse->parts, *indices = indptr + 1, *values = indptr + 2;
    sparse->shape[0] = parser->rows;
    sparse->shape[1] = parser->columns;
    sparse->entries = allocate((size_t)parser->listed + 1,
                               (parser->symmetry == MTX_GENERAL ? 1 : 2) * sizeof *sparse->entries);
    sparse->ends = allocate((size_t)parser->rows + 1, sizeof *sparse->ends);
    TRY(mtx_parse_entries(parser, list_entry, sparse));

    const struct dtype *index_type =
        dtype_named(sparse->count > INT32_MAX || parser->columns > INT32_MAX ? "i64" : "i32");
    TRY(allocate_vector(indptr, index_type, parser->rows + 1));
    TRY(allocate_vector(indices, index_type, sparse->count));
    TRY(allocate_vector(values, parser->dtype, sparse->count));
    for (int64_t row = 1; row <= parser->rows; row++)
        set_index(indptr, row, sparse->ends[row] += sparse->ends[row - 1]);
    for (int64_t i = 0; i < sparse->count; i++) {
        const struct mtx_entry *entry = &sparse->entries[i];
        const int64_t position = sparse->ends[entry->row]++;
        set_index(indices, position, entry->column);
        memcpy(values->memory + position * values->dtype->bytes, &entry->value,
               values->dtype->bytes);
    }
    return SUCCESS;
}

enum status mtx_read_csr(const char *path, struct array parts[3], int64_t shape[2])
{
    struct sparse sparse = {.parts = parts};
    sparse.shape = shape;
    const enum status status = parse_file(path, read_sparse, &sparse);
    free(sparse.entries);
    free(sparse.ends);
    return status;
}

/* ---- Writing. ---- */

/* Seventeen digits give back the same f64, and so the same value of any narrower type. */
static void write_widened(FILE *file, const struct array *wide)
{
    static const char *const fields[] = {
        [KIND_INTEGER] = "integer", [KIND_REAL] = "real", [KIND_COMPLEX] = "complex"};
    const enum kind kind = wide->dtype->kind;
    const int64_t rows = wide->rank ? wide->shape[0] : 1,
                  columns = wide->rank > 1 ? wide->shape[1] : 1;
    bool is_unsigned = false;
    for (int64_t i = 0; kind == KIND_INTEGER && i < rows * columns; i++)
        is_unsigned |= value_at(wide, i).real > INT64_MAX;
    fprintf(file, "%%%%MatrixMarket matrix array %s%s general\n%" PRId64 " %" PRId64 "\n",
            is_unsigned ? "unsigned-" : "", fields[kind], rows, columns);
    for (int64_t i = 0; i < rows * columns; i++) {
        const struct value value = value_at(wide, i % rows * columns + i / rows);
        if (kind == KIND_INTEGER)
            fprintf(file, "%.0Lf\n", value.real);
        else if (kind == KIND_REAL)
            fprintf(file, "%.17g\n", (double)value.real);
        else
            fprintf(file, "%.17g %.17g\n", (double)value.real, (double)value.imaginary);
    }
}

enum status mtx_write(FILE *file, struct array *array)
{
    if (array->rank > 2)
        return FAIL(BAD_INPUT, "%s is %s, but Matrix Market has two axes at most; write it as .npy",
                    array->name, array_label(array).text);
    struct array wide = {0};
    const enum status status = array_widen(&wide, array);
    if (status == SUCCESS)
        write_widened(file, &wide);
    array_release(&wide);
    return status;
}
