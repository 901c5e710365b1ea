/* The values of a node's parameters: given, inherited or default. */
#include "schedule/graph/inference.h"

const struct parameters *find_parameter(const gpuops_node *node, const char *name)
{
    static const struct parameters none;
    const struct node *whole = (const struct node *)node;
    const int position =
        whole->parameters ? name_position(whole->op->manifest->parameter_names, name) : -1;
    return position < 0 ? &none : &whole->parameters[position];
}

static gpuops_status evaluate_setting(struct scope *outer, struct site site,
                                      const struct parameter *parameter, struct parameters *value)
{
    if (parameter->type != PARAMETER_TENSOR) {
        if (value->setting->terms.count)
            site = site_within(site, "%s", parameter->name);
        return evaluate_terms(site, outer->graph->inference, value->setting, &value->integers);
    }
    struct value *tensor = NULL;
    TRY(scope_find(outer, value->setting->text, &tensor));
    if (!tensor)
        return REFUSE_AT(site, "its expansion names %s before writing it",
                         json_quote(site.arena, value->setting->text));
    value->integers = tensor->shape;
    return GPUOPS_OK;
}

gpuops_status evaluate_parameters(struct scope *outer, const struct declared_node *declared,
                                  struct node *node)
{
    const struct manifest *manifest = node->op->manifest;
    const struct site site = node_site(node);
    const bool inherits = outer->node && member_is_true(declared->json, "inherit");
    node->parameters = NEW_ARRAY(site.arena, struct parameters, manifest->parameter_names.count);
    for (int i = 0; i < manifest->parameter_names.count; i++) {
        const struct parameter *parameter = &manifest->parameters[i];
        struct parameters *value = &node->parameters[i];
        if (inherits && !json_member(declared->json, parameter->name))
            *value = *find_parameter(&outer->node->seen, parameter->name);
        if (value->setting)
            continue;
        value->given = declared->settings[i];
        value->setting = value->given ? declared->settings[i] : parameter->usual;
        if (value->setting)
            TRY(evaluate_setting(outer, site, parameter, value));
        else if (parameter->required)
            return REFUSE_AT(site, "its expansion gives %s no \"%s\"", manifest->name,
                             parameter->name);
    }
    return GPUOPS_OK;
}
