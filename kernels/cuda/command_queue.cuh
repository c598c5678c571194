/* Collects the passes of the execution contexts of one thread, and runs them on a stream of its
 * own. Those that use the same kernel become one launch, whatever their parameters. */
#pragma once

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/slabs.cuh"

#include <unordered_map>
#include <vector>

namespace kudzu {

struct Command {
    Launch launch;       /* with no kernels, a Fourier transform; its `pass` is stale */
    uint32_t difference; /* where its pass is in the batch */
    bool independent;    /* it may share a launch with the command before */
};

/* Those of one context that are not launched yet, in order. */
using Commands = std::vector<Command>;

/* Rows that a kernel leaves packed in pinned memory, and where the caller wants them. */
struct Delivery {
    char *to;
    const char *from;
    size_t to_pitch, bytes, rows;
};

class CommandQueue {
  public:
    Gpu gpu; /* works on the queue's stream at once, and keeps the first failure */
    Slabs slabs;
    int contexts = 0;

    explicit CommandQueue(const Gpu &parent);
    ~CommandQueue();

    /* Whether a transfer can go through the queue. */
    bool has_room_for(size_t bytes);

    void add(Commands &commands, const Launch &launch);

    /* Room in the batch, which the next command is sure to be in too. */
    struct Staged {
        char *host, *device;
    };
    Staged stage(size_t bytes);

    /* Returns when a download has arrived. The thread's other runs take their turns meanwhile. */
    void wait_for(const Delivery &delivery);

    void launch_only(Commands &commands);
    void launch_all();
    void finish();

  private:
    /* The host fills one batch while the GPU works on others. */
    static constexpr int BATCHES = 3;
    struct Batch {
        uint4 *host, *device;
        cudaEvent_t done;
        std::vector<Delivery> deliveries;
    } batches[BATCHES] = {};
    size_t batch_words = 0;
    uint64_t launched = 0, completed = 0; /* batches */

    /* Of the batch that is being filled. */
    size_t used = 0, fetched = 0;                            /* words */
    std::unordered_map<const void *, uint32_t> first_passes; /* by kernel */
    std::vector<Commands *> pending;

    Batch &filling() {
        return batches[launched % BATCHES];
    }
    bool open();
    void make_room(size_t words);
    void fetch();
    void launch_alone(const Command &command);
    void launch_together(const std::vector<const Command *> &commands);
    void launch_merged(const std::vector<Commands *> &lists);
    void complete(uint64_t count);
};

} // namespace kudzu
