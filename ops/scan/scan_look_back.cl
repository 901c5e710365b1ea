/* Finds all that comes before a chunk, from what earlier chunks post in global memory. CUDA only.
 *
 * The chunks of a long row are the leaves of a tree in which a node has FAN children. A chunk posts
 * its own total, and that of each node whose last leaf it is. What comes before it is then the
 * earlier siblings of itself and of its ancestors. So the order of combination depends on nothing
 * but the chunk's number, rounding errors grow with the depth of the tree, and no wait is longer
 * than that depth. A chunk waits only for earlier ones, which have started.
 *
 * Each word of a post is stored with the number of the run in one 64-bit access, so posts need no
 * fences, and no clearing between runs. */
#if LOOKS_BACK

#define FAN GREATEST(RAKERS, 4)
#define POSTS_READ (FAN / RAKERS) /* By each raker, at each level. */
#define POST_WORDS ((ITEM_BYTES + 3) / 4)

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
#if __CUDA_ARCH__ >= 700
        __nanosleep(PAUSE_NANOSECONDS);
#endif
    }
    UNROLL for (int i = 1; i < POSTS_READ; i++) items[0] = NAME(combine)(items[0], items[i]);
    const SCAN_ITEM through = NAME(network)(items[0], tile.lane, RAKERS, RAKERS, tile);
    return NAME(from_place)(through, RAKERS - 1, tile.lane, RAKERS, tile);
}

/* For all the rakers together. A long row has room for twice as many posts as chunks, a level after
 * another, and interleaved with its neighbours' as its chunks are. */
STAGE SCAN_ITEM NAME(look_back)(SCAN_ITEM total, struct NAME(chunk) chunk, u8 *state,
                                struct tile tile)
{
    const u32 stamp = tile.epoch + 1;
    const i64 first_row = tile.row - chunk.index * chunk.step;
    const i64 pitch = chunk.step * POST_WORDS;
    u64 *level = (u64 *)state + (2 * first_row - (u64)first_row % (u64)chunk.step) * POST_WORDS;
    SCAN_ITEM before = NAME(no_item)();
    bool ends_node = tile.active && tile.lane == 0;
    u32 node = (u32)chunk.index;
    NO_UNROLL for (u32 last = (u32)chunk.count - 1; last > 0; last /= FAN, node /= FAN)
    {
        if (ends_node && node < last)
            NAME(write_post)(level + node * pitch, total, stamp);
        __syncwarp();
        const u32 earlier = node % FAN;
        const SCAN_ITEM siblings =
            NAME(combine_posts)(level + (node - earlier) * pitch, pitch, (int)earlier, stamp, tile);
        before = NAME(combine)(siblings, before);
        total = NAME(combine)(siblings, total);
        ends_node &= earlier == FAN - 1;
        level += last * pitch;
    }
    return before;
}

#endif
