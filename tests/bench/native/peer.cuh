/* What a library of peers exports. It includes this file and defines `make_peer`. */
#pragma once

#include "support.cuh"

/* The row's device tensors: inputs in the row's order, which must stay as they are. */
struct Operands {
    void *output;
    void *inputs[8];
};

/* All work goes to the default stream. Plans and work buffers belong in the constructor. */
struct Peer {
    virtual ~Peer() = default;
    /* Not timed; before each run. Restores what a run destroys, in the layout that it wants. */
    virtual void reset(const Operands &)
    {
    }
    virtual void run(const Operands &operands) = 0;
    /* Not timed; before the check. Leaves the result in the output, in the row's layout. */
    virtual void finish(const Operands &)
    {
    }
};

static Peer *make_peer(const std::string &kind, const int64_t *arguments);

extern "C" const char *peer_create(const char *kind, const int64_t *arguments, Peer **peer)
{
    return guarded([&] { *peer = make_peer(kind, arguments); });
}

extern "C" const char *peer_reset(Peer *peer, const Operands *operands)
{
    return guarded([&] { peer->reset(*operands); });
}

extern "C" const char *peer_run(Peer *peer, const Operands *operands)
{
    return guarded([&] { peer->run(*operands); });
}

extern "C" const char *peer_finish(Peer *peer, const Operands *operands)
{
    return guarded([&] { peer->finish(*operands); });
}

extern "C" const char *peer_release(Peer *peer)
{
    return guarded([&] { delete peer; });
}
