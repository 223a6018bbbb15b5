/* Numbers as text, for where printf() would take most of the time. Each returns the text's end. */
#pragma once

#include <stdint.h>
#include <string.h>

#define LONGEST_DIGITS 20

static inline char *digits_put_pair(char *at, uint64_t below_100)
{
	static const char pairs[] = "00010203040506070809101112131415161718192021222324"
				    "25262728293031323334353637383940414243444546474849"
				    "50515253545556575859606162636465666768697071727374"
				    "75767778798081828384858687888990919293949596979899";

	return (char *)memcpy(at, pairs + 2 * below_100, 2) + 2;
}

static inline char *digits_put(char *at, uint64_t number)
{
	char *end = at + 1;

	for (uint64_t power = 10; end < at + LONGEST_DIGITS && number >= power; power *= 10)
		end++;
	for (at = end; number >= 100; number /= 100)
		digits_put_pair(at -= 2, number % 100);
	if (number >= 10)
		digits_put_pair(at - 2, number);
	else
		at[-1] = (char)('0' + number);
	return end;
}

/* HH:MM:SS */
static inline char *digits_put_clock(char *at, uint32_t second_of_day)
{
	at[2] = at[5] = ':';
	digits_put_pair(at, second_of_day / 3600);
	digits_put_pair(at + 3, second_of_day / 60 % 60);
	return digits_put_pair(at + 6, second_of_day % 60);
}
