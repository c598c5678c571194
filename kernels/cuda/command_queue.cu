#include "kernels/cuda/command_queue.cuh"

#include "kernels/coroutines.h"
#include "kernels/cuda/copy.cuh"

#include <algorithm>
#include <cstring>

namespace kudzu {

constexpr size_t WORD = sizeof(uint4), HEADER_WORDS = sizeof(PassDifference) / WORD;
constexpr size_t MOST_COMMAND_WORDS = MAX_PASS_BYTES / WORD + HEADER_WORDS;
constexpr size_t BYTES_PER_CONTEXT = 16 << 10, BLOCKS_PER_MULTIPROCESSOR = 8;
static_assert(MAX_PASS_BYTES <= THREADS * WORD, "a thread loads one word of a pass");

CommandQueue::CommandQueue(const Gpu &parent) : gpu(parent) {
    gpu.stream = nullptr;
    open_fourier(&gpu);
}

CommandQueue::~CommandQueue() {
    check(&gpu, cudaSetDevice(gpu.device), "closing");
    close_fourier(&gpu);
    slabs.free_all(&gpu);
    if (batches[0].host)
        check(&gpu, cudaFreeHost(batches[0].host), "closing");
    for (Batch &batch : batches)
        if (batch.done)
            check(&gpu, cudaEventDestroy(batch.done), "closing");
    if (gpu.stream)
        check(&gpu, cudaStreamDestroy(gpu.stream), "closing");
}

/* At first use, when its contexts are known. Pinning is slow, so batches are no larger than those
 * need. */
bool CommandQueue::open() {
    if (batch_words || !ready(&gpu))
        return !gpu.failure[0];
    size_t words = std::clamp(contexts, 16, 64) * BYTES_PER_CONTEXT / WORD;
    uint4 *host = nullptr;
    if (!check(&gpu, cudaStreamCreateWithFlags(&gpu.stream, cudaStreamNonBlocking),
               "opening a stream") ||
        !check(&gpu, cudaMallocHost(&host, BATCHES * words * WORD), "pinning memory"))
        return false;
    for (Batch &batch : batches) {
        batch.host = host + (&batch - batches) * words;
        batch.device = static_cast<uint4 *>(slabs.take(&gpu, words * WORD));
        check(&gpu,
              cudaEventCreateWithFlags(&batch.done, cudaEventDisableTiming | cudaEventBlockingSync),
              "making an event");
    }
    batch_words = words;
    return !gpu.failure[0];
}

bool CommandQueue::has_room_for(size_t bytes) {
    return open() && bytes <= batch_words * WORD / 2;
}

void CommandQueue::make_room(size_t words) {
    if (used + words > batch_words)
        launch_all();
}

CommandQueue::Staged CommandQueue::stage(size_t bytes) {
    size_t words = blocks_for(bytes, WORD);
    make_room(words + MOST_COMMAND_WORDS);
    used += words;
    return {reinterpret_cast<char *>(filling().host + used - words),
            reinterpret_cast<char *>(filling().device + used - words)};
}

/* Gives the number of words that differ. */
static size_t write_difference(const char *pass, size_t bytes, const uint4 *earlier,
                               PassDifference *difference) {
    auto *changed = reinterpret_cast<uint4 *>(difference + 1);
    size_t count = 0;
    for (size_t word = 0; word * WORD < bytes; word++) {
        if (word % WARP == 0)
            difference->before[word / WARP] = count;
        const char *from = pass + word * WORD;
        bool whole = (word + 1) * WORD <= bytes;
        if (whole && memcmp(from, earlier + word, WORD) == 0)
            continue;
        difference->differs[word / WARP] |= 1U << word % WARP;
        if (whole)
            memcpy(changed + count++, from, WORD);
        else
            memcpy(changed + count++, from, bytes % WORD);
    }
    return count;
}

void CommandQueue::add(Commands &commands, const Launch &launch) {
    if (!open())
        return;
    /* The first pass of a kernel also has one word in its difference, if it ends within that. */
    size_t words = blocks_for(launch.pass_bytes, WORD);
    make_room(HEADER_WORDS + words + 1);
    uint4 *host = filling().host;
    auto [first, is_new] = first_passes.try_emplace(launch.batched, used);
    if (is_new) {
        memcpy(host + used, launch.pass, launch.pass_bytes);
        used += words;
    }
    if (commands.empty())
        pending.push_back(&commands);
    commands.push_back({launch, uint32_t(used), false});
    auto *difference = new (host + used) PassDifference{{}, {}, first->second};
    used += HEADER_WORDS + write_difference(static_cast<const char *>(launch.pass),
                                            launch.pass_bytes, host + first->second, difference);
}

void CommandQueue::fetch() {
    queue_copy(&gpu, {reinterpret_cast<char *>(filling().device + fetched),
                      reinterpret_cast<char *>(filling().host + fetched), 0, 0,
                      (used - fetched) * WORD, 1});
    fetched = used;
}

/* A pass that is a kernel's argument is quicker to read. */
void CommandQueue::launch_alone(const Command &command) {
    const auto *difference =
        reinterpret_cast<const PassDifference *>(filling().host + command.difference);
    const auto *changed = reinterpret_cast<const uint4 *>(difference + 1);
    const uint4 *earlier = filling().host + difference->earlier;
    uint4 pass[MAX_PASS_BYTES / WORD];
    Launch launch = command.launch;
    for (size_t word = 0; word * WORD < launch.pass_bytes; word++)
        pass[word] =
            difference->differs[word / WARP] >> word % WARP & 1 ? *changed++ : earlier[word];
    launch.pass = pass;
    if (launch.single)
        gpu.submit(&gpu, launch);
    else
        gpu.fourier(&gpu, static_cast<const kz_fourier *>(launch.pass));
}

void CommandQueue::launch_together(const std::vector<const Command *> &commands) {
    Launch all = commands[0]->launch;
    if (commands.size() == 1 || !all.batched) {
        for (const Command *command : commands)
            launch_alone(*command);
        return;
    }
    for (const Command *command : commands) {
        all.blocks = std::max(all.blocks, command->launch.blocks);
        all.fewest_blocks = std::max(all.fewest_blocks, command->launch.fewest_blocks);
        all.shared_bytes = std::max(all.shared_bytes, command->launch.shared_bytes);
    }
    /* A block that finds no active tile is wasted, so there are no more than fill the GPU. They are
     * odd in number, so that a block's tiles do not line up down one column. */
    unsigned enough = blocks_for(BLOCKS_PER_MULTIPROCESSOR * gpu.multiprocessors, commands.size());
    unsigned blocks = std::min(all.blocks, std::max(all.fewest_blocks, enough) | 1);
    for (size_t first = 0; first < commands.size(); first += MAX_BATCH) {
        PassList list = {filling().device, {}};
        unsigned count = std::min<size_t>(MAX_BATCH, commands.size() - first);
        for (unsigned i = 0; i < count; i++)
            list.differences[i] = commands[first + i]->difference;
        void *arguments[] = {&list};
        check(&gpu,
              cudaLaunchKernel(all.batched, dim3(blocks, count), THREADS, arguments,
                               all.shared_bytes, gpu.stream),
              "starting a kernel");
    }
}

/* The list with most commands left picks each kernel, which keeps differing lists in step. */
void CommandQueue::launch_merged(const std::vector<Commands *> &lists) {
    struct Rest {
        const Command *next, *end;
    };
    std::vector<Rest> rests;
    for (const Commands *list : lists)
        rests.push_back({list->data(), list->data() + list->size()});
    std::vector<const Command *> alike;
    fetch();
    while (!rests.empty() && !gpu.failure[0]) {
        Rest longest = *std::max_element(rests.begin(), rests.end(), [](Rest a, Rest b) {
            return a.end - a.next < b.end - b.next;
        });
        if (longest.next == longest.end)
            break;
        alike.clear();
        for (Rest &rest : rests)
            if (rest.next < rest.end && rest.next->launch.batched == longest.next->launch.batched)
                do
                    alike.push_back(rest.next++);
                while (rest.next < rest.end && rest.next->independent);
        launch_together(alike);
    }
    for (Commands *list : lists)
        list->clear();
}

void CommandQueue::launch_only(Commands &commands) {
    if (commands.empty())
        return;
    launch_merged({&commands});
    pending.erase(std::find(pending.begin(), pending.end(), &commands));
}

void CommandQueue::launch_all() {
    if (!used)
        return;
    launch_merged(pending);
    if (ready(&gpu))
        check(&gpu, cudaEventRecord(filling().done, gpu.stream), "running kernels");
    pending.clear();
    first_passes.clear();
    used = fetched = 0;
    if (++launched >= BATCHES)
        complete(launched - BATCHES + 1);
}

/* Waits until so many batches are done. */
void CommandQueue::complete(uint64_t count) {
    for (; completed < count; completed++) {
        Batch &batch = batches[completed % BATCHES];
        if (ready(&gpu) && check(&gpu, cudaEventSynchronize(batch.done), "running kernels"))
            for (const Delivery &delivery : batch.deliveries)
                for (size_t row = 0; row < delivery.rows; row++)
                    memcpy(delivery.to + row * delivery.to_pitch,
                           delivery.from + row * delivery.bytes, delivery.bytes);
        batch.deliveries.clear();
    }
}

/* Half of the runs make a batch, which the GPU works on while the other half is on the host. */
void CommandQueue::wait_for(const Delivery &delivery) {
    constexpr size_t FEWEST = 16;
    uint64_t batch = launched;
    filling().deliveries.push_back(delivery);
    size_t waiting = filling().deliveries.size();
    if (waiting >= FEWEST && 2 * waiting >= size_t(kz_coroutines_unfinished()))
        launch_all();
    kz_yield();
    if (launched == batch)
        launch_all();
    complete(batch + 1);
}

void CommandQueue::finish() {
    launch_all();
    complete(launched);
}

} // namespace kudzu
