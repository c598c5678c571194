#include "result/arrays_json.h"

#include <string.h>

static json_t *list_of(const double *numbers, size_t count, size_t most) {
    json_t *list = json_array();
    size_t kept = count < most ? count : most;
    for (size_t i = 0; i < kept; i++)
        json_array_append_new(list, kz_json_number(numbers[i * count / kept]));
    return list;
}

static json_t *row_of(const kz_array *array, size_t row, size_t most_cols) {
    if (array->texts)
        return kz_json_text(array->texts[row]);
    const double *numbers = array->numbers + row * array->cols;
    return *array->axes[1] ? list_of(numbers, array->cols, most_cols) : kz_json_number(*numbers);
}

json_t *kz_arrays_json(const kz_arrays *arrays, size_t most_rows, size_t most_cols) {
    json_t *object = json_object();
    for (int i = 0; i < arrays->count; i++) {
        const kz_array *array = &arrays->items[i];
        if (strncmp(array->name, "state_", strlen("state_")) == 0)
            continue;
        size_t kept = array->rows < most_rows ? array->rows : most_rows;
        json_t *rows = json_array();
        for (size_t row = 0; row < kept; row++)
            json_array_append_new(rows, row_of(array, row * array->rows / kept, most_cols));
        json_object_set_new(object, array->name, rows);
    }
    return object;
}
