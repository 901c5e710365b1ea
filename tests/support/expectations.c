/* The checks that run or explain a trial themselves. */
#include "tests/support/harness.h"

#include <cjson/cJSON.h>

struct explained {
    gpuops_format format;
    const char *text;
};

static void keep_explanation(const gpuops_plan *plan, void *argument)
{
    struct explained *explained = argument;
    char *text;
    assert_ok(test_api()->plan_explain(plan, explained->format, &text));
    explained->text = test_format("%s", text);
    test_api()->text_release(text);
}

const char *explain_trial(const struct trial *trial, gpuops_format format)
{
    struct explained explained = {format, ""};
    assert_ok(inspect_trial("sm_90", trial, keep_explanation, &explained));
    return explained.text;
}

int count_launches(const struct trial *trial)
{
    cJSON *explanation = cJSON_Parse(explain_trial(trial, GPUOPS_EXPLAIN_JSON));
    const cJSON *launches = cJSON_GetObjectItemCaseSensitive(explanation, "launches");
    assert_true(cJSON_IsArray(launches));
    const int count = cJSON_GetArraySize(launches);
    cJSON_Delete(explanation);
    return count;
}

void assert_matches_reference(const struct trial *trial, double tolerance)
{
    const struct outcome expected = run_reference(trial);
    FOR_EACH_DEVICE (device) {
        const struct outcome found = run_trial(device, trial);
        for (int i = 0; i < found.output_count; i++)
            assert_close(&found.outputs[i], &expected.outputs[i], tolerance);
    }
}

void assert_refused(const struct trial *trial, const char *part)
{
    const struct outcome outcome = try_trial("cpu", trial);
    assert_contains(json("%s", outcome.message), json("%s", part));
    assert_int_equal(outcome.status, GPUOPS_INVALID);
}
