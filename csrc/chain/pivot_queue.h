/* The states that await elimination, cheapest first: a doubly linked list for each cost. */
#ifndef ODDSMITH_PIVOT_QUEUE_H
#define ODDSMITH_PIVOT_QUEUE_H

#include <math.h>

#include "chain/workspace.h"

/* States are numbered from 1 here, so that zeroed memory is an empty queue. */
typedef struct {
    int32_t next, previous, key;
} queue_place;

typedef struct {
    queue_place *places;
    int32_t *heads;
    int32_t least_key; /* no list below this has a state */
} pivot_queue;

static inline pivot_queue new_queue(workspace *space, int64_t states) {
    return (pivot_queue){odds_take_zeroed(space, (size_t)states + 1, sizeof(queue_place)),
                         odds_take_zeroed(space, 2 * (size_t)states + 2, sizeof(int32_t)), 0};
}

static inline void dequeue(pivot_queue *queue, int32_t state) {
    queue_place *place = &queue->places[state + 1];
    if (place->previous)
        queue->places[place->previous].next = place->next;
    else
        queue->heads[place->key] = place->next;
    queue->places[place->next].previous = place->previous;
    place->key = 0;
}

/* Add a state, or move it. The cost is Markowitz's: moves in times moves out, which bounds the new moves. */
static inline void enqueue(pivot_queue *queue, int32_t state, int32_t moves_in, int32_t moves_out) {
    int32_t key = 1 + (int32_t)(2 * sqrt((double)moves_in * moves_out));
    queue_place *place = &queue->places[state + 1];
    if (place->key == key)
        return;
    if (place->key)
        dequeue(queue, state);
    *place = (queue_place){queue->heads[key], 0, key};
    queue->places[place->next].previous = queue->heads[key] = state + 1;
    if (key < queue->least_key)
        queue->least_key = key;
}

/* The queue is not empty. */
static inline int32_t cheapest(pivot_queue *queue) {
    while (!queue->heads[queue->least_key])
        queue->least_key++;
    return queue->heads[queue->least_key] - 1;
}

#endif
