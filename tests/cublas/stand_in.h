#ifndef FASTGEMM_TESTS_STAND_IN_H
#define FASTGEMM_TESTS_STAND_IN_H

typedef struct {
  const char* name;
  long count;
  long arguments[23]; /* the upper half of an int's is undefined */
} StandInCall;

#endif
