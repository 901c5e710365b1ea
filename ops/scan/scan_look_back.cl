/* Finds all that comes before a chunk, from what earlier chunks post in global memory. CUDA only.
 *
 * The chunks of a long row are the leaves of a tree in which a node has FAN children. What comes
 * before a chunk is the earlier siblings of itself and of its ancestors. Each chunk posts one
 * total: that of the highest node whose last leaf it is. So the order of combination depends on
 * nothing but the chunk's number, and both rounding errors and chains of waiting grow only with the
 * depth of the tree. A chunk waits only for earlier ones, which have started.
 *
 * Each word of a post is stored with the number of the run in one 64-bit access, so posts need no
 * fences, and no clearing between runs. */
#if LOOKS_BACK

#define PAUSE_NANOSECONDS 100
#define FAN GREATEST(RAKERS, 4)
#define POSTS_READ (FAN / RAKERS) /* By each raker, at each level. */
#define POST_WORDS ((ITEM_BYTES + 3) / 4)
#define POST_PITCH (POST_BYTES / 8)

STAGE u64 *NAME(own_post)(u8 *state, struct tile tile)
{
    return (u64 *)state + tile.row * POST_PITCH;
}

/* Call it early: a post that is not in the L2 makes all later chunks wait for device memory. It
 * also fetches the post of the row POST_LEAD further on. */
STAGE void NAME(prefetch_post)(u8 *state, struct tile tile)
{
    const u64 *post = NAME(own_post)(state, tile);
    if (tile.lane == 0)
        asm volatile("prefetch.global.L2 [%0];" ::"l"(post));
    if (POST_LEAD > 0 && tile.lane == LANES - 1)
        asm volatile("prefetch.global.L2 [%0];" ::"l"(post + POST_LEAD * POST_PITCH));
}

STAGE void NAME(write_post)(volatile u64 *post, SCAN_ITEM item, u32 stamp)
{
    u32 words[POST_WORDS] = {0};
    memcpy(words, &item, sizeof item);
    UNROLL for (int i = 0; i < POST_WORDS; i++) post[i] = (u64)stamp << 32 | words[i];
}

/* Returns whether the post is of this run. */
STAGE bool NAME(read_post)(const volatile u64 *post, SCAN_ITEM *item, u32 stamp)
{
    u32 words[POST_WORDS];
    bool is_current = true;
    UNROLL for (int i = 0; i < POST_WORDS; i++)
    {
        const u64 stamped = post[i];
        words[i] = (u32)stamped;
        is_current &= (u32)(stamped >> 32) == stamp;
    }
    memcpy(item, words, sizeof *item);
    return is_current;
}

/* Waits for `count` posts, `pitch` words apart, and combines them. */
STAGE SCAN_ITEM NAME(combine_posts)(const u64 *posts, i64 pitch, int count, u32 stamp,
                                    struct tile tile)
{
    SCAN_ITEM items[POSTS_READ];
    for (;;) {
        bool has_all = true;
        UNROLL for (int i = 0; i < POSTS_READ; i++)
        {
            const int post = tile.lane * POSTS_READ + i;
            items[i] = NAME(no_item)();
            if (post < count)
                has_all &= NAME(read_post)(posts + post * pitch, &items[i], stamp);
        }
        if (has_all)
            break;
        __nanosleep(PAUSE_NANOSECONDS);
    }
    UNROLL for (int i = 1; i < POSTS_READ; i++) items[0] = NAME(combine)(items[0], items[i]);
    const SCAN_ITEM through = NAME(network)(items[0], tile.lane, RAKERS, RAKERS, tile);
    return NAME(from_place)(through, RAKERS - 1, tile.lane, RAKERS, tile);
}

/* Optional: a chunk that has other work to do before it looks back need not keep others waiting. */
STAGE void NAME(post_leaf)(SCAN_ITEM total, struct NAME(chunk) chunk, u8 *state, struct tile tile)
{
    if (tile.active && tile.lane == 0 && chunk.index % FAN < FAN - 1)
        NAME(write_post)(NAME(own_post)(state, tile), total, tile.epoch + 1);
}

/* For all the rakers together. */
STAGE SCAN_ITEM NAME(look_back)(SCAN_ITEM total, struct NAME(chunk) chunk, u8 *state,
                                struct tile tile)
{
    const u32 stamp = tile.epoch + 1;
    i64 pitch = (i64)chunk.step * POST_PITCH; /* From a node's post to its next sibling's. */
    u64 *post = NAME(own_post)(state, tile);  /* Of `node`, which is this chunk or an ancestor. */
    u32 node = chunk.index;
    bool has_to_post = tile.active && tile.lane == 0;
    SCAN_ITEM before = NAME(no_item)();
    NO_UNROLL for (u32 last = chunk.count - 1; last > 0; last /= FAN, node /= FAN, pitch *= FAN)
    {
        const int earlier = (int)(node % FAN);
        if (has_to_post && earlier < FAN - 1) {
            NAME(write_post)(post, total, stamp);
            has_to_post = false;
        }
        __syncwarp();
        const SCAN_ITEM siblings =
            NAME(combine_posts)(post - earlier * pitch, pitch, earlier, stamp, tile);
        before = NAME(combine)(siblings, before);
        total = NAME(combine)(siblings, total);
        post += (FAN - 1 - earlier) * pitch;
    }
    return before;
}

#endif
