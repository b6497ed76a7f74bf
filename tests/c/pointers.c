/* Every kind of pointer, with handles that say when they are freed. */
#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *echo_text(const char *value) { return value; }
int fail_with(int code) { return code ? (errno = code, -1) : 0; }

int spin(int rounds) { volatile int done = 0; while (done < rounds) done++; return done; }

int sum_bytes(const uint8_t *bytes, size_t size) { int sum = 0; while (size--) sum += *bytes++; return bytes ? sum : -1; }
void invert(uint8_t *bytes, size_t size) { while (size--) bytes[size] ^= 0xff; }
long spell(char *buffer, size_t room, long claimed) { for (size_t at = 0; at < room; at++) buffer[at] = 'a' + at % 26; return claimed; }
const char *halve(const char *bytes, size_t size, const char **second, size_t *half) { *half = size / 2, *second = bytes + *half; return bytes; }

static int live_copies;
char *copy_of(const char *source) { return source ? (live_copies++, strdup(source)) : NULL; }
void free_copy(char *copy) { live_copies--, free(copy); }
int count_copies(void) { return live_copies; }

typedef struct node { char name[16]; const char *label; struct node *parent; int children; } node;
static _Atomic int live_nodes;

node *node_new(const char *name, node *parent) {
    if (!*name) return NULL;
    node *made = calloc(1, sizeof *made);
    snprintf(made->name, sizeof made->name, "%s", name);
    if ((made->parent = parent)) parent->children++;
    live_nodes++;
    return made;
}
int node_open(const char *name, node **made) { return (*made = node_new(name, NULL)) != NULL; }
/* Those whose names start with a capital say so. */
void node_free(node *freed) {
    if (freed->children) abort();
    if (freed->parent) freed->parent->children--;
    if (freed->name[0] < 'a') fprintf(stderr, "freed %s\n", freed->name);
    memset(freed, '!', sizeof *freed);
    live_nodes--;
    free(freed);
}
void node_merge(node *freed, node *into) { into->name[0] = freed->name[0], node_free(freed); }
void node_free_both(node *first, node *second) { node_free(first), node_free(second); }
node *node_named(const char **first, const char **second) {
    node *made = node_new("named", NULL);
    *first = *second = made->name;
    return made;
}
node *node_move(node *freed) {
    node *made = node_new(freed->name, freed->parent);
    made->label = freed->label;
    node_free(freed);
    return made;
}
node *node_shared(void) { static node shared; return &shared; }
void node_set_friend(node *keeper, node *kept) { keeper->label = kept->name; }
node *node_parent(node *child) { return child->parent; }
const char *node_name(node *named) { return named->name; }
int node_name_size(node *named) { return strlen(named->name); }
void node_set_label(node *labelled, const char *label) { labelled->label = label; }
const char *node_label(node *labelled) { return labelled->label; }
int count_nodes(void) { return live_nodes; }
