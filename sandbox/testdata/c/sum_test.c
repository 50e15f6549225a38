#include <stdio.h>

int next(int n);

int main(void) {
	if (next(1) != 2) return 1;
	puts("passed");
	return 0;
}
