/* What follows from a chain's moves alone, whatever their probabilities. */
#include "oddsmith.h"

#include <stdlib.h>

/* A state on the path of the depth-first search. */
typedef struct {
    int64_t state, next_move;
    int32_t lowest; /* the earliest open state that it is known to reach */
    int32_t traits; /* gathered from its moves, and from the states of its component beneath it */
} frame;

/* Tarjan's algorithm, with its own stack: a path may be as long as the chain. */
typedef struct {
    const odds_chain *chain;
    odds_components *found;
    frame *path;
    int32_t *open; /* the states that have been seen and have no component yet */
    int32_t *rank; /* for each state, its place in `open`, from 1; 0 if unseen */
    int32_t open_count;
} search;

enum { LEAKS = 8 };

static frame enter(search *s, int64_t state) {
    s->open[s->open_count++] = (int32_t)state;
    s->rank[state] = s->open_count;
    return (frame){state, s->chain->offsets[state], s->open_count, 0};
}

static void close_component(search *s, const frame *root) {
    odds_components *found = s->found;
    int64_t filled = found->bounds[found->count];
    int32_t first = s->rank[root->state] - 1;
    for (int32_t i = first; i < s->open_count; i++) {
        found->states[filled++] = s->open[i];
        found->component_of[s->open[i]] = found->count;
    }
    s->open_count = first;
    int traits = root->traits & ~LEAKS;
    if (!(root->traits & LEAKS))
        traits |= ODDS_CLOSED | (s->chain->end_of[root->state] < 0 ? ODDS_MAY_LOOP : 0);
    found->traits[found->count++] = traits;
    found->bounds[found->count] = filled;
}

/* Take in the moves to states already seen. Returns the first unseen target, or -1. */
static int64_t scan_moves(const search *s, frame *top) {
    const int64_t *targets = s->chain->targets, *component_of = s->found->component_of;
    int64_t move = top->next_move, last = s->chain->offsets[top->state + 1];
    int32_t lowest = top->lowest, traits = top->traits;
    for (; move < last && s->rank[targets[move]]; move++) {
        int64_t target = targets[move], component = component_of[target];
        if (component >= 0) {
            traits |= LEAKS | (int32_t)(s->found->traits[component] & ODDS_MAY_LOOP);
        } else {
            traits |= ODDS_CYCLIC;
            lowest = s->rank[target] < lowest ? s->rank[target] : lowest;
        }
    }
    *top = (frame){top->state, move, lowest, traits};
    return move < last ? targets[move] : -1;
}

static void search_from(search *s, int64_t root) {
    int64_t depth = 0;
    s->path[0] = enter(s, root);
    while (depth >= 0) {
        frame *top = &s->path[depth];
        int64_t unseen = scan_moves(s, top);
        if (unseen >= 0) {
            s->path[++depth] = enter(s, unseen);
            continue;
        }
        if (top->lowest == s->rank[top->state]) {
            close_component(s, top);
        } else {
            frame *parent = top - 1;
            parent->traits |= top->traits;
            parent->lowest = top->lowest < parent->lowest ? top->lowest : parent->lowest;
        }
        depth--;
    }
}

odds_status odds_chain_components(const odds_chain *chain, int every_state, odds_components *found) {
    size_t size = (size_t)chain->size;
    search s = {chain,
                found,
                malloc(size * sizeof(frame)),
                malloc(size * sizeof(int32_t)),
                calloc(size, sizeof(int32_t)),
                0};
    odds_status status = s.path && s.open && s.rank ? ODDS_OK : ODDS_NO_MEMORY;
    found->count = found->bounds[0] = 0;
    for (int64_t state = 0; state < chain->size; state++)
        found->component_of[state] = -1;
    for (int64_t i = 0; status == ODDS_OK && i < (every_state ? chain->size : chain->start_count); i++) {
        int64_t root = every_state ? i : chain->start_states[i];
        if (!s.rank[root])
            search_from(&s, root);
    }
    free(s.path);
    free(s.open);
    free(s.rank);
    return status;
}

static int64_t larger(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static int64_t most_steps(const odds_chain *chain, const odds_components *components, int64_t *most_from) {
    for (int64_t c = 0; c < components->count; c++) {
        int64_t onward = -1, is_end = 0;
        for (int64_t i = components->bounds[c]; i < components->bounds[c + 1]; i++) {
            int64_t state = components->states[i];
            is_end = chain->end_of[state] >= 0;
            for (int64_t move = chain->offsets[state]; move < chain->offsets[state + 1]; move++) {
                int64_t next = components->component_of[chain->targets[move]];
                onward = next == c ? onward : larger(onward, most_from[next]);
            }
        }
        if (onward < 0)
            most_from[c] = is_end ? 0 : -1;
        else
            most_from[c] =
                onward == INT64_MAX || components->traits[c] & ODDS_CYCLIC ? INT64_MAX : onward + 1;
    }
    int64_t most = -1;
    for (int64_t i = 0; i < chain->start_count; i++)
        most = larger(most, most_from[components->component_of[chain->start_states[i]]]);
    return most;
}

/* Breadth first. `arrival` comes zeroed, and holds one more than the steps to each state. */
static int64_t fewest_steps(const odds_chain *chain, int64_t *queue, int64_t *arrival) {
    int64_t count = 0;
    for (; count < chain->start_count; count++) {
        queue[count] = chain->start_states[count];
        arrival[queue[count]] = 1;
    }
    for (int64_t i = 0; i < count; i++) {
        int64_t state = queue[i];
        if (chain->end_of[state] >= 0)
            return arrival[state] - 1;
        for (int64_t move = chain->offsets[state]; move < chain->offsets[state + 1]; move++) {
            int64_t target = chain->targets[move];
            if (!arrival[target]) {
                arrival[target] = arrival[state] + 1;
                queue[count++] = target;
            }
        }
    }
    return -1;
}

odds_status odds_chain_length_range(const odds_chain *chain, const odds_components *components,
                                    int64_t *fewest, int64_t *most) {
    int64_t *scratch = calloc(2 * (size_t)chain->size, sizeof(int64_t));
    if (!scratch)
        return ODDS_NO_MEMORY;
    *fewest = fewest_steps(chain, scratch, scratch + chain->size);
    *most = most_steps(chain, components, scratch);
    free(scratch);
    return ODDS_OK;
}
