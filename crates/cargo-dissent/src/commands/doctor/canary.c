#include <stddef.h>

size_t climb(const unsigned char *input, size_t len) {
    if (len < 1 || input[0] != 'o') return 0;
    if (len < 2 || input[1] != 'k') return 1;
    if (len < 3 || input[2] != '!') return 2;
    return 3;
}
