/* The entries of `dispersal` and `movement`. */
#include "scenario/quantity.h"
#include "scenario/reader.h"

#include <math.h>
#include <string.h>

enum { MAX_MATRIX_SIDE = 1001, START_ANYWHERE = 2 };

/* What rounding may take from a sum of shares that is meant to be 1. */
static const double SLACK = 1e-6;

static bool has_shape(kz_kernel_kind kind) {
    return kind == KZ_KERNEL_WEIBULL || kind == KZ_KERNEL_LOGNORMAL ||
           kind == KZ_KERNEL_POWER_LAW || kind == KZ_KERNEL_2DT ||
           kind == KZ_KERNEL_EXPONENTIAL_POWER || kind == KZ_KERNEL_GAMMA;
}

static bool read_formula(kz_reader *reader, kz_value *group, kz_kernel *kernel) {
    if (!kz_at_most_one(reader, group, "scale|median"))
        return false;
    kernel->scale = kz_ask_number(group, "scale", 0);
    kernel->median = kz_ask_number(group, "median", 0);
    if (kernel->scale == 0 && kernel->median == 0)
        return kz_refuse_value(reader->error, kz_ask(group, "kernel"),
                               "needs `scale` or `median` beside it");
    if (!has_shape(kernel->kind))
        return true;
    kernel->shape = kz_ask_number(group, "shape", 0);
    return kz_needs(reader, group, "kernel", "shape");
}

static bool read_table(kz_reader *reader, const kz_value *group, kz_kernel *kernel) {
    if (!kz_needs(reader, group, "kernel", "distances") ||
        !kz_needs(reader, group, "kernel", "probabilities"))
        return false;
    const kz_value *distances = kz_ask(group, "distances");
    const kz_value *probabilities = kz_ask(group, "probabilities");
    if (distances->count != probabilities->count)
        return kz_refuse_value(reader->error, probabilities, "has %d values for %d `distances`",
                               probabilities->count, distances->count);
    KZ_EACH_VALUE (distance, distances)
        if (distance->next && distance->next->number <= distance->number)
            return kz_refuse_value(reader->error, distance->next, "distances must rise");
    KZ_EACH_VALUE (chance, probabilities)
        if (chance->next ? chance->next->number < chance->number : chance->number < 1 - SLACK)
            return kz_refuse_value(reader->error, chance,
                                   "probabilities are cumulative: they never fall, and end at 1");
    probabilities->last->number = 1;
    return kz_ask_numbers(reader, group, "distances", &kernel->distances) &&
           kz_ask_numbers(reader, group, "probabilities", &kernel->probabilities);
}

static bool read_matrix(kz_reader *reader, const kz_value *group, kz_kernel *kernel) {
    if (!kz_needs(reader, group, "kernel", "weights") ||
        !kz_ask_numbers(reader, group, "weights", &kernel->weights))
        return false;
    const kz_value *rows = kz_ask(group, "weights");
    kernel->weight_rows = rows->count;
    kernel->weight_cols = rows->first->count;
    KZ_EACH_VALUE (row, rows)
        if (row->count != kernel->weight_cols)
            return kz_refuse_value(reader->error, row, "has %d weights, but the first row has %d",
                                   row->count, kernel->weight_cols);
    if (kernel->weight_rows % 2 == 0 || kernel->weight_cols % 2 == 0 ||
        kernel->weight_rows > MAX_MATRIX_SIDE || kernel->weight_cols > MAX_MATRIX_SIDE)
        return kz_refuse_value(reader->error, rows,
                               "is %d x %d; both sides must be odd, so that the source is the "
                               "centre, and at most %d",
                               kernel->weight_rows, kernel->weight_cols, MAX_MATRIX_SIDE);
    double sum = 0;
    for (size_t i = 0; i < kernel->weights.count; i++)
        sum += kernel->weights.values[i];
    return (sum > 0 && isfinite(sum)) ||
           kz_refuse_value(reader->error, rows, "must have a finite sum above 0");
}

static bool read_direction(kz_reader *reader, kz_value *group, kz_kernel *kernel) {
    kernel->start_anywhere = kz_ask_number(group, "start", 0) == START_ANYWHERE;
    kernel->start_given = kz_given(group, "start");
    return kz_read_wind(reader, group, kernel);
}

static bool read_distribution(kz_reader *reader, kz_value *group, kz_kernel *kernel) {
    const kz_value *kind = kz_ask(group, "kernel");
    if (!kind)
        return kz_refuse_value(reader->error, group, "needs a `kernel`, such as \"exponential\"%s",
                               kernel->network.file ? ", or a `drop_off` in its `network`" : "");
    kernel->kind = (kz_kernel_kind)kind->number;
    if (kernel->kind >= KZ_KERNEL_UNIFORM && kernel->network.file)
        return kz_refuse_value(reader->error, kind, "a network needs a kernel of distances");
    if (kernel->kind >= KZ_KERNEL_UNIFORM)
        return kernel->kind == KZ_KERNEL_UNIFORM || read_matrix(reader, group, kernel);
    kernel->max_distance = kz_ask_number(group, "max_distance", INFINITY);
    return (kernel->network.file || read_direction(reader, group, kernel)) &&
           (kernel->kind == KZ_KERNEL_TABLE ? read_table(reader, group, kernel)
                                            : read_formula(reader, group, kernel));
}

static void read_network(const kz_scenario *scenario, const kz_value *group,
                         kz_network_spec *network) {
    kz_value *file = kz_ask(group, "file");
    *network =
        (kz_network_spec){file->path, kz_ask_text(group, "variable"), kz_ask_text(group, "crs"),
                          kz_ask_number(group, "directed", 0) != 0};
    int index = kz_path_as_layer(scenario, file);
    if (index == KZ_NO_LAYER || !scenario->layers[index].file)
        return;
    const kz_layer_spec *layer = &scenario->layers[index];
    network->file = layer->file;
    network->variable = network->variable ? network->variable : layer->variable;
    network->crs = network->crs ? network->crs : layer->crs;
}

static void read_links(const kz_value *group, kz_links_spec *links) {
    const kz_value *columns = kz_ask(group, "columns");
    *links = (kz_links_spec){.file = kz_ask(group, "file")->path,
                             .crs = kz_ask_text(group, "crs"),
                             .from_x = kz_ask_text(columns, "from_x"),
                             .from_y = kz_ask_text(columns, "from_y"),
                             .to_x = kz_ask_text(columns, "to_x"),
                             .to_y = kz_ask_text(columns, "to_y"),
                             .weight = kz_ask_text(columns, "weight")};
}

static bool read_entry(kz_reader *reader, kz_value *group, kz_kernel *kernel) {
    kz_value_source(group, kernel->source, sizeof kernel->source);
    kernel->max_distance = INFINITY;
    kernel->permeability.is_permeability = true;
    if (kz_given(group, "links")) {
        kernel->kind = KZ_KERNEL_UNIFORM;
        read_links(kz_ask(group, "links"), &kernel->links);
        return kz_all_asked(reader, group, "an entry with `links`");
    }
    const kz_value *network = kz_ask(group, "network");
    if (network) {
        read_network(reader->scenario, network, &kernel->network);
        if (kz_memory_find(reader->scenario->memory, kernel->network.file))
            return kz_refuse_value(
                reader->error, kz_ask(network, "file"),
                "is an input in memory, which cannot hold lines; name a vector file");
    } else if (!kz_read_quantity(reader, group, "permeability", KZ_CHANCE, &kernel->permeability) ||
               !kz_read_quantity(reader, group, "attraction", KZ_AMOUNT, &kernel->attraction)) {
        return false;
    }
    if (network && kz_given(network, "drop_off")) {
        kernel->kind = KZ_KERNEL_EXPONENTIAL;
        kernel->scale = kz_ask_number(network, "drop_off", 0);
        kernel->max_distance = kz_ask_number(group, "max_distance", INFINITY);
        return kz_all_asked(reader, group, "a network with `drop_off`");
    }
    if (!read_distribution(reader, group, kernel))
        return false;
    char what[64];
    snprintf(what, sizeof what, "the %s kernel%s", kz_ask_text(group, "kernel"),
             network ? " on a network" : "");
    return kz_all_asked(reader, group, what);
}

static bool read_share(kz_reader *reader, const kz_value *group, bool of_movers,
                       kz_kernel *kernel) {
    kz_quantity share = {0};
    if (!(of_movers ? kz_read_vital_rate(reader, group, "share", KZ_EVENT_CHANCE, &share)
                    : kz_read_quantity(reader, group, "share", KZ_CHANCE, &share)))
        return false;
    kernel->takes_rest = !share.given;
    kernel->share = share.given ? fmin(kz_quantity_peak(&share, true), 1) : 0;
    kernel->share_varies =
        kz_has_layer(&share) || share.modifiers || kz_months_to_compare(&share) > 1;
    if (!kernel->share_varies)
        return true;
    kernel->varying_share = kz_document_allocate(reader->document, 1, sizeof share, reader->error);
    if (kernel->varying_share)
        *kernel->varying_share = share;
    return kernel->varying_share;
}

/* `sum` is of the shares that are numbers. The world's check adds the others to it. */
static bool read_entries(kz_reader *reader, const kz_value *list, bool of_movers,
                         kz_kernels *kernels, double *sum) {
    *kernels =
        (kz_kernels){kz_allocate_entries(reader, list, KZ_MAX_KERNELS, sizeof(kz_kernel)), 0};
    if (!kernels->entries)
        return false;
    KZ_EACH_VALUE (group, list) {
        kz_kernel *kernel = &kernels->entries[kernels->count++];
        if (!read_share(reader, group, of_movers, kernel) || !read_entry(reader, group, kernel))
            return false;
        *sum += kernel->share_varies ? 0 : kernel->share;
    }
    if (*sum > 1 + SLACK)
        return kz_refuse_value(reader->error, list, "the shares sum to %.10g, which is above 1",
                               *sum);
    return true;
}

bool kz_read_dispersal(kz_reader *reader, const kz_value *list, kz_kernels *kernels) {
    double sum = 0;
    if (!read_entries(reader, list, false, kernels, &sum))
        return false;
    int open = 0;
    KZ_EACH_VALUE (group, list)
        if (!kz_given(group, "share") && ++open > 1)
            return kz_refuse_value(reader->error, group,
                                   "needs a `share`: only one entry may take the rest");
    bool any_varies = false;
    for (int i = 0; i < kernels->count; i++)
        any_varies |= kernels->entries[i].share_varies;
    if (!open && !any_varies && list->count && sum < 1 - SLACK)
        return kz_refuse_value(reader->error, list,
                               "the shares sum to %.10g, not 1; leave one out to give it the rest",
                               sum);
    double whole = open || any_varies ? fmax(sum, 1) : sum;
    for (int i = 0; i < kernels->count; i++) {
        kz_kernel *kernel = &kernels->entries[i];
        kernel->share = kernel->takes_rest ? fmax(1 - sum, 0) : kernel->share / whole;
        kernel->share_varies |= kernel->takes_rest && any_varies;
    }
    return true;
}

bool kz_read_movement(kz_reader *reader, const kz_value *list, kz_kernels *kernels) {
    double sum = 0;
    if (!read_entries(reader, list, true, kernels, &sum))
        return false;
    KZ_EACH_VALUE (group, list)
        if (!kz_given(group, "share"))
            return kz_refuse_value(reader->error, group,
                                   "needs a `share`: each individual's chance of moving this way");
    for (int i = 0; i < kernels->count; i++)
        kernels->entries[i].share /= fmax(sum, 1);
    return true;
}
