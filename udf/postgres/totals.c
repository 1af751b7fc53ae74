#include "udf/postgres/totals.h"

#include <lib/rbtree.h>
#include <utils/datum.h>

typedef struct {
  TupleDesc keys;
  FmgrInfo** comparers;
  // For each key.
  const char* keeps;
  RBTree* totals;
  int64_t count;
} Level;

typedef struct {
  RBTNode node;
  // The key of its first series.
  Datum* values;
  bool* nulls;
  int64_t number;
} Total;

struct TotalFinder {
  MemoryContext memory;
  int level_count;
  Level* levels;
  int64_t* numbers;
};

static int compare_totals(const RBTNode* one_node, const RBTNode* other_node, void* of_level) {
  const Total* one = (const Total*)one_node;
  const Total* other = (const Total*)other_node;
  const Level* level = of_level;
  for (int i = 0; i < level->keys->natts; ++i) {
    if (!level->keeps[i] || (one->nulls[i] && other->nulls[i])) continue;
    if (one->nulls[i] || other->nulls[i]) return one->nulls[i] ? 1 : -1;
    const int order = DatumGetInt32(FunctionCall2Coll(level->comparers[i],
                                                      TupleDescAttr(level->keys, i)->attcollation,
                                                      one->values[i], other->values[i]));
    if (order != 0) return order;
  }
  return 0;
}

static void keep_first(RBTNode* first, const RBTNode* later, void* level) {}

static RBTNode* allocate_total(void* level) { return palloc(sizeof(Total)); }

TotalFinder* make_total_finder(const AinodeShape* shape, TupleDesc keys, FmgrInfo** comparers) {
  TotalFinder* finder = palloc(sizeof(TotalFinder));
  *finder = (TotalFinder){CurrentMemoryContext, shape->level_count,
                          palloc(shape->level_count * sizeof(Level)),
                          palloc(shape->level_count * sizeof(int64_t))};
  for (int i = 0; i < shape->level_count; ++i) {
    Level* level = &finder->levels[i];
    *level =
        (Level){keys, comparers, shape->level_keeps + (ptrdiff_t)i * keys->natts,
                rbt_create(sizeof(Total), compare_totals, keep_first, allocate_total, NULL, level)};
  }
  return finder;
}

// The series' own key is freed when the next series begins.
static void copy_key(const Level* level, Total* total) {
  const int count = level->keys->natts;
  Datum* values = palloc0(count * sizeof(Datum));
  bool* nulls = palloc(count * sizeof(bool));
  for (int i = 0; i < count; ++i) {
    const FormData_pg_attribute* key = TupleDescAttr(level->keys, i);
    nulls[i] = total->nulls[i] || !level->keeps[i];
    if (!nulls[i]) values[i] = datumCopy(total->values[i], key->attbyval, key->attlen);
  }
  total->values = values;
  total->nulls = nulls;
}

const int64_t* find_totals(TotalFinder* finder, Datum* key_values, bool* key_nulls) {
  for (int i = 0; i < finder->level_count; ++i) {
    Level* level = &finder->levels[i];
    const Total wanted = {.values = key_values, .nulls = key_nulls, .number = level->count};
    // Comparing may leave garbage behind, so most of it is done in the caller's memory.
    Total* total = (Total*)rbt_find(level->totals, &wanted.node);
    if (total == NULL) {
      MemoryContext outer = MemoryContextSwitchTo(finder->memory);
      bool is_new = false;
      total = (Total*)rbt_insert(level->totals, &wanted.node, &is_new);
      copy_key(level, total);
      ++level->count;
      MemoryContextSwitchTo(outer);
    }
    finder->numbers[i] = total->number;
  }
  return finder->numbers;
}
