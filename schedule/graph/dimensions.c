/* The sizes of dimension names, and integer expressions of them. */
#include "schedule/graph/inference.h"

#include <inttypes.h>

static struct site site_at(const struct typed_graph *graph, const char *place)
{
    return (struct site){graph->arena, place, graph->error};
}

gpuops_status dimension_meaning(struct site site, const struct inference *inference,
                                const char *name, struct meaning *meaning)
{
    const struct dimension *dimension = NULL;
    TRY(find_dimension(site, inference->declared, name, &dimension));
    *meaning = (struct meaning){.is_dimension = true,
                                .dimension = inference->sizes[dimension->id],
                                .dtype = GPUOPS_I64,
                                .weak = true,
                                .uniform = true};
    return GPUOPS_OK;
}

static gpuops_status evaluate_term(struct site site, const struct inference *inference,
                                   const struct term *term, int64_t *integer)
{
    *integer = term->integer;
    if (!term->syntax)
        return GPUOPS_OK;
    const int count = syntax_name_count(term->syntax);
    struct meaning *meanings = NEW_ARRAY(site.arena, struct meaning, count);
    for (int i = 0; i < count; i++)
        TRY(dimension_meaning(site, inference, syntax_name(term->syntax, i), &meanings[i]));
    return syntax_integer(site.arena, term->syntax, meanings, site.place, integer, site.error);
}

gpuops_status evaluate_terms(struct site site, const struct inference *inference,
                             const struct setting *setting, gpuops_shape *integers)
{
    integers->rank = setting->terms.count;
    for (int i = 0; i < setting->terms.count; i++)
        TRY(evaluate_term(site, inference, &setting->terms.items[i], &integers->extents[i]));
    return GPUOPS_OK;
}

static gpuops_status fix_size(struct site site, struct sizing *sizing, const char *name,
                              int64_t size, const char *source)
{
    struct inference *const inference = sizing->graph->inference;
    const struct dimension *dimension = NULL;
    TRY(find_dimension(site, inference->declared, name, &dimension));
    const char *earlier = sizing->sources[dimension->id];
    if (earlier && inference->sizes[dimension->id] != size)
        return REFUSE_AT(site, "%s is %" PRId64 " in %s, but %" PRId64 " in %s", name, size, source,
                         inference->sizes[dimension->id], earlier);
    inference->sizes[dimension->id] = size;
    sizing->sources[dimension->id] = source;
    return GPUOPS_OK;
}

gpuops_status size_from_options(struct sizing *sizing, const gpuops_plan_options *options)
{
    const struct site site = site_at(sizing->graph, sizing->graph->name);
    for (size_t i = 0; i < options->dimension_count; i++) {
        if (!options->dimensions || !options->dimensions[i].name)
            return REFUSE_AT(site, "dimensions[%zu] of the options has no name", i);
        TRY(fix_size(site, sizing, options->dimensions[i].name, options->dimensions[i].value,
                     "the dimensions given for this plan"));
    }
    return GPUOPS_OK;
}

static gpuops_status refuse_shape(struct site site, const struct declared_input *input,
                                  const gpuops_shape *shape)
{
    struct text declared = {.arena = site.arena};
    json_write(&declared, input->json_shape);
    return REFUSE_AT(site, "the tensor has shape %s, but the graph declares %s",
                     shape_text(site.arena, shape), text_string(&declared));
}

static gpuops_status size_from_indptr(struct sizing *sizing, const struct declared_input *input,
                                      int64_t rows)
{
    const struct site site = site_at(sizing->graph, input->place);
    if (input->rows->syntax)
        return fix_size(site, sizing, syntax_name(input->rows->syntax, 0), rows,
                        arena_format(site.arena, "the rows of %s", input->matrix));
    if (input->rows->integer != rows)
        return REFUSE_AT(site, "the matrix has %" PRId64 " rows, but the graph declares %" PRId64,
                         rows, input->rows->integer);
    return GPUOPS_OK;
}

gpuops_status size_from_shape(struct sizing *sizing, const struct declared_input *input,
                              const gpuops_shape *shape)
{
    if (input->rows)
        return size_from_indptr(sizing, input, greatest(shape_elements(shape) - 1, 0));
    if (!input->json_shape)
        return GPUOPS_OK;
    const struct site site = site_at(sizing->graph, input->place);
    const int batch_rank = shape->rank - input->shape.terms.count;
    if (batch_rank < 0 || (batch_rank && !input->shape.ellipsis))
        return refuse_shape(site, input, shape);
    const char *source =
        arena_format(site.arena, "the shape %s of %s", shape_text(site.arena, shape), input->name);
    for (int i = 0; i < input->shape.terms.count; i++) {
        const struct term *term = &input->shape.terms.items[i];
        const int64_t extent = shape->extents[batch_rank + i];
        if (term->syntax)
            TRY(fix_size(site, sizing, syntax_name(term->syntax, 0), extent, source));
        else if (term->integer != extent)
            return refuse_shape(site, input, shape);
    }
    return GPUOPS_OK;
}

gpuops_status size_from_dims(struct sizing *sizing)
{
    struct inference *const inference = sizing->graph->inference;
    for (int i = 0; i < inference->declared->dimensions.count; i++) {
        const struct dimension *dimension = inference->declared->dimensions.items[i];
        const struct site site = site_at(sizing->graph, dimension->place);
        if (sizing->sources[dimension->id])
            continue;
        if (!dimension->size)
            return REFUSE_AT(site,
                             "dimension %s has no size; bind this input, or give %s in \"dims\"",
                             dimension->name, dimension->name);
        TRY(evaluate_term(site, inference, dimension->size, &inference->sizes[dimension->id]));
    }
    return GPUOPS_OK;
}
