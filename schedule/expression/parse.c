/* Recursive descent with C's precedence. ** binds tighter than a sign on its left, as in Python. */
#include "plugin/base/nearest.h"
#include "plugin/base/table.h"
#include "schedule/expression/syntax.h"

#include <string.h>

enum form { AS_WRITTEN, SWAPPED, LOGICAL };

static const struct infix {
    const char *symbol;
    int precedence;
    enum operation operation;
    enum form form;
} infixes[] = {
    {"||", 1, OP_OR, LOGICAL},
    {"&&", 2, OP_AND, LOGICAL},
    {"|", 3, OP_OR, AS_WRITTEN},
    {"^", 4, OP_XOR, AS_WRITTEN},
    {"&", 5, OP_AND, AS_WRITTEN},
    {"==", 6, OP_EQUAL, AS_WRITTEN},
    {"!=", 6, OP_NOT_EQUAL, AS_WRITTEN},
    {"<", 7, OP_LESS, AS_WRITTEN},
    {"<=", 7, OP_LESS_EQUAL, AS_WRITTEN},
    {">", 7, OP_LESS, SWAPPED},
    {">=", 7, OP_LESS_EQUAL, SWAPPED},
    {"<<", 8, OP_SHIFT_LEFT, AS_WRITTEN},
    {">>", 8, OP_SHIFT_RIGHT, AS_WRITTEN},
    {"+", 9, OP_ADD, AS_WRITTEN},
    {"-", 9, OP_SUBTRACT, AS_WRITTEN},
    {"*", 10, OP_MULTIPLY, AS_WRITTEN},
    {"/", 10, OP_DIVIDE, AS_WRITTEN},
    {"//", 10, OP_FLOOR_DIVIDE, AS_WRITTEN},
    {"%", 10, OP_MODULO, AS_WRITTEN},
};

/* Each parse_ function leaves its result as the last phrase. */
struct parser {
    struct arena *arena;
    const char *place;
    struct error *error;
    const struct token *next;
    int depth;
    struct syntax *syntax;
    struct table name_positions;
};

static gpuops_status parse_conditional(struct parser *parser);
static gpuops_status parse_unary(struct parser *parser);

static int last(const struct parser *parser)
{
    return parser->syntax->phrases.count - 1;
}

static struct phrase *add(struct parser *parser, const struct token *token,
                          enum operation operation, int a, int b, int c)
{
    const struct phrase phrase = {operation, {a, b, c}, token->spelling, .column = token->column};
    APPEND(parser->arena, parser->syntax->phrases, phrase);
    return &parser->syntax->phrases.items[last(parser)];
}

static int compare_with_zero(struct parser *parser, const struct token *token,
                             enum operation comparison, int phrase)
{
    add(parser, token, OP_CONSTANT, 0, 0, 0)->dtype = GPUOPS_I64;
    add(parser, token, comparison, phrase, last(parser), 0);
    return last(parser);
}

static bool accept(struct parser *parser, const char *symbol)
{
    const bool found = !strcmp(parser->next->spelling, symbol);
    parser->next += found;
    return found;
}

static gpuops_status refuse_token(const struct parser *parser, const char *expected)
{
    const struct token *token = parser->next;
    if (token->kind == TOKEN_END)
        return REFUSE_AT(parser->error, parser->place, token->column, "expected %s, but it ends",
                         expected);
    return REFUSE_AT(parser->error, parser->place, token->column, "expected %s, not \"%.60s\"",
                     expected, token->spelling);
}

static gpuops_status descend(struct parser *parser, gpuops_status (*parse)(struct parser *))
{
    if (++parser->depth > MAX_EXPRESSION_NESTING)
        return REFUSE_AT(parser->error, parser->place, parser->next->column,
                         "it is nested more than %d deep; split it", MAX_EXPRESSION_NESTING);
    TRY(parse(parser));
    parser->depth--;
    return GPUOPS_OK;
}

static gpuops_status find_function(const struct parser *parser, const struct token *name,
                                   enum operation *found)
{
    *found = OP_CONVERT;
    if (dtype_named(name->spelling))
        return GPUOPS_OK;
    const char *names[OPERATION_COUNT + DTYPE_COUNT];
    int count = 0;
    for (*found = 0; *found < OPERATION_COUNT; ++*found) {
        if (!operation_is_callable(*found))
            continue;
        names[count] = operation_info(*found)->name;
        if (!strcmp(names[count++], name->spelling))
            return GPUOPS_OK;
    }
    for (int dtype = GPUOPS_BOOL; dtype < DTYPE_COUNT; dtype++)
        names[count++] = dtype_info(dtype)->name;
    return REFUSE_AT(parser->error, parser->place, name->column, "unknown function \"%.60s\"%s",
                     name->spelling, name_hint(parser->arena, name->spelling, names, count));
}

static gpuops_status parse_call(struct parser *parser, const struct token *name)
{
    enum operation operation = OP_CONVERT;
    TRY(find_function(parser, name, &operation));
    int arguments[MAX_ARITY] = {0};
    int count = 0;
    for (; !accept(parser, ")"); count++) {
        if (count && !accept(parser, ","))
            return refuse_token(parser, "\",\" or \")\"");
        TRY(descend(parser, parse_conditional));
        arguments[count % MAX_ARITY] = last(parser);
    }
    const int arity = operation_info(operation)->arity;
    if (count != arity)
        return REFUSE_AT(parser->error, parser->place, name->column,
                         "%s takes %d argument%s, not %d", name->spelling, arity,
                         arity == 1 ? "" : "s", count);
    if (operation == OP_CLIP) {
        add(parser, name, OP_MAX, arguments[0], arguments[1], 0);
        add(parser, name, OP_MIN, last(parser), arguments[2], 0);
    } else {
        add(parser, name, operation, arguments[0], arguments[1], arguments[2])->dtype =
            dtype_named(name->spelling);
    }
    return GPUOPS_OK;
}

static void add_name(struct parser *parser, const struct token *name)
{
    int *position = table_find_name(&parser->name_positions, name->spelling);
    if (!position) {
        position = NEW(parser->arena, int);
        *position = parser->syntax->names.count;
        APPEND(parser->arena, parser->syntax->names, name->spelling);
        table_put_name(parser->arena, &parser->name_positions, name->spelling, position);
    }
    add(parser, name, OP_OPERAND, 0, 0, 0)->name = *position;
}

static gpuops_status parse_primary(struct parser *parser)
{
    const struct token *token = parser->next;
    if (accept(parser, "(")) {
        TRY(descend(parser, parse_conditional));
        return accept(parser, ")") ? GPUOPS_OK : refuse_token(parser, "an operator or \")\"");
    }
    if (token->kind != TOKEN_NUMBER && token->kind != TOKEN_NAME)
        return refuse_token(parser, "a number, a name or \"(\"");
    parser->next++;
    if (token->kind == TOKEN_NUMBER) {
        struct phrase *number = add(parser, token, OP_CONSTANT, 0, 0, 0);
        number->dtype = token->dtype;
        number->value = token->value;
    } else if (accept(parser, "(")) {
        TRY(parse_call(parser, token));
    } else {
        add_name(parser, token);
    }
    return GPUOPS_OK;
}

static gpuops_status parse_power(struct parser *parser)
{
    TRY(parse_primary(parser));
    const int base = last(parser);
    const struct token *token = parser->next;
    if (accept(parser, "**")) {
        TRY(descend(parser, parse_unary));
        add(parser, token, OP_POWER, base, last(parser), 0);
    }
    return GPUOPS_OK;
}

static gpuops_status parse_unary(struct parser *parser)
{
    const struct token *token = parser->next;
    if (!accept(parser, "-") && !accept(parser, "+") && !accept(parser, "~") &&
        !accept(parser, "!"))
        return parse_power(parser);
    TRY(descend(parser, parse_unary));
    if (*token->spelling == '!')
        compare_with_zero(parser, token, OP_EQUAL, last(parser));
    else if (*token->spelling != '+')
        add(parser, token, *token->spelling == '-' ? OP_NEGATE : OP_INVERT, last(parser), 0, 0);
    return GPUOPS_OK;
}

static const struct infix *accept_infix(struct parser *parser, int least_precedence)
{
    for (int i = 0; i < COUNT_OF(infixes); i++)
        if (infixes[i].precedence >= least_precedence && accept(parser, infixes[i].symbol))
            return &infixes[i];
    return NULL;
}

static gpuops_status parse_binary(struct parser *parser, int least_precedence)
{
    TRY(parse_unary(parser));
    for (const struct infix *infix; (infix = accept_infix(parser, least_precedence));) {
        const struct token *token = parser->next - 1;
        int left = last(parser);
        TRY(parse_binary(parser, infix->precedence + 1));
        int right = last(parser);
        if (infix->form == LOGICAL) {
            left = compare_with_zero(parser, token, OP_NOT_EQUAL, left);
            right = compare_with_zero(parser, token, OP_NOT_EQUAL, right);
        }
        const bool swapped = infix->form == SWAPPED;
        add(parser, token, infix->operation, swapped ? right : left, swapped ? left : right, 0);
    }
    return GPUOPS_OK;
}

static gpuops_status parse_conditional(struct parser *parser)
{
    TRY(parse_binary(parser, 0));
    const struct token *token = parser->next;
    if (!accept(parser, "?"))
        return GPUOPS_OK;
    const int condition = compare_with_zero(parser, token, OP_NOT_EQUAL, last(parser));
    TRY(descend(parser, parse_conditional));
    const int if_true = last(parser);
    if (!accept(parser, ":"))
        return refuse_token(parser, "an operator or \":\"");
    TRY(descend(parser, parse_conditional));
    add(parser, token, OP_SELECT, condition, if_true, last(parser));
    return GPUOPS_OK;
}

gpuops_status syntax_parse(struct arena *arena, const char *text, const char *place,
                           const struct syntax **syntax, struct error *error)
{
    struct parser parser = {arena, place, error, .syntax = NEW(arena, struct syntax)};
    TRY(read_tokens(arena, text, place, &parser.next, error));
    TRY(parse_conditional(&parser));
    if (parser.next->kind != TOKEN_END)
        return refuse_token(&parser, "an operator");
    *syntax = parser.syntax;
    return GPUOPS_OK;
}

int syntax_name_count(const struct syntax *syntax)
{
    return syntax->names.count;
}

const char *syntax_name(const struct syntax *syntax, int position)
{
    return syntax->names.items[position];
}
