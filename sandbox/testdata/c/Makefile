test: sum_test
	./sum_test

sum_test: sum_test.o sum.o
