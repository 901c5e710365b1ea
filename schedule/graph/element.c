/* The services that type expressions. */
#include "schedule/graph/inference.h"

#include <string.h>

/* The names in an expression that are not dimensions. */
struct variables {
    struct names names;
    struct table meanings; /* By name. */
    LIST(gpuops_dtype) dtypes;
};

static void add_variable(struct arena *arena, struct variables *variables, const char *name,
                         struct meaning meaning)
{
    meaning.operand = variables->names.count;
    APPEND(arena, variables->names, name);
    table_put_name(arena, &variables->meanings, name,
                   arena_copy(arena, &meaning, 1, sizeof meaning));
    APPEND(arena, variables->dtypes, meaning.dtype);
}

/* Fills in the rest of `scope`. */
static gpuops_status check_syntax(struct site site, const struct inference *inference,
                                  const struct syntax *syntax, const struct variables *variables,
                                  struct expression_scope scope,
                                  const struct expression **expression)
{
    struct meaning *meanings = NEW_ARRAY(site.arena, struct meaning, syntax_name_count(syntax));
    for (int i = 0; i < syntax_name_count(syntax); i++) {
        const char *name = syntax_name(syntax, i);
        const struct meaning *variable = table_find_name(&variables->meanings, name);
        if (variable)
            meanings[i] = *variable;
        else if (variables->names.count &&
                 !table_find_name(&inference->declared->dimensions_by_name, name))
            return REFUSE_UNKNOWN(site, "name", name, "this expression may use dimensions and",
                                  variables->names);
        else
            TRY(dimension_meaning(site, inference, name, &meanings[i]));
    }
    scope.meanings = meanings;
    scope.operand_count = variables->names.count;
    scope.operand_dtypes = variables->dtypes.items;
    scope.place = site.place;
    return expression_check(site.arena, syntax, &scope, expression, site.error);
}

static gpuops_status gather_operands(const struct scope *scope, struct variables *variables)
{
    struct node *const node = scope->node;
    const struct site site = node_site(node);
    const gpuops_shape *shape = &node->seen.outputs[0].shape;
    TRY(check_shape(site, "the result", shape));
    for (int port = 0; port < node->seen.input_count; port++) {
        if (!node->inputs[port])
            continue;
        node->seen.inputs[port].shape = *shape;
        TRY(check_input(scope, port));
        const struct value *value = node->inputs[port] = cast_value(
            node, node->inputs[port], node->seen.inputs[port].dtype, node->inputs[port]->weak);
        add_variable(site.arena, variables, scope->input_names[port],
                     (struct meaning){.dtype = value->dtype,
                                      .weak = value->weak,
                                      .uniform = shape_elements(&value->shape) == 1});
    }
    return GPUOPS_OK;
}

gpuops_status service_define_element(gpuops_node *seen, const char *parameter, gpuops_dtype dtype)
{
    struct scope *scope = NULL;
    TRY(current_scope(seen, "define_element", &scope));
    struct node *const node = scope->node;
    const struct site site = site_within(node_site(node), "%s", parameter);
    const struct setting *setting = find_parameter(seen, parameter)->setting;
    if (!setting || !setting->text)
        return REFUSE_AT(site, "there is no expression in this parameter");
    const struct syntax *syntax = setting->syntax;
    if (!syntax)
        TRY(syntax_parse(site.arena, setting->text, site.place, &syntax, site.error));
    struct variables variables = {0};
    TRY(gather_operands(scope, &variables));
    const struct expression_scope options = {
        .shape = &seen->outputs[0].shape, .cast = dtype, .reference = node->graph->reference};
    TRY(check_syntax(site, node->graph->inference, syntax, &variables, options, &node->expression));
    seen->outputs[0].dtype = node->expression->dtype;
    node->kind = NODE_ELEMENT;
    scope->defined = true;
    return GPUOPS_OK;
}

void finish_element(struct node *node)
{
    int count = 0;
    for (int port = 0; port < node->seen.input_count; port++)
        if (node->inputs[port])
            node->inputs[count++] = node->inputs[port];
    set_inputs(node, node->inputs, count);
}

gpuops_status service_compile(gpuops_node *seen, const char *text, const char *variables,
                              gpuops_dtype dtype, const gpuops_function **function)
{
    const struct node *node = (const struct node *)seen;
    if (!text)
        return REFUSE_AT(node_site(node), "%s has no expression to compile", seen->op);
    const struct site site =
        site_within(node_site(node), "%s", json_quote(node->graph->arena, text));
    struct variables named = {0};
    char *rest = NULL;
    for (const char *name =
             strtok_r(arena_format(site.arena, "%s", variables ? variables : ""), " ", &rest);
         name; name = strtok_r(NULL, " ", &rest))
        add_variable(site.arena, &named, name, (struct meaning){.dtype = dtype});
    if (named.names.count > FUNCTION_MAX_VARIABLES)
        return REFUSE_AT(site, "a function has at most %d variables", FUNCTION_MAX_VARIABLES);
    const struct syntax *syntax = NULL;
    const struct expression *expression = NULL;
    TRY(syntax_parse(site.arena, text, site.place, &syntax, site.error));
    TRY(check_syntax(site, node->graph->inference, syntax, &named,
                     (struct expression_scope){.cast = dtype}, &expression));
    *function = (const gpuops_function *)expression;
    return GPUOPS_OK;
}
