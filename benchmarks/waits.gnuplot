# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
set terminal svg size 640,380 background "white"
set output "waits.svg"
set title "64 copies in one construct: host device with queues, not a GPU"
set xlabel "size of a copy"
set ylabel "microseconds for one copy"
set logscale xy
set xtics ("8 B" 8, "128 B" 128, "2 KiB" 2**11, "32 KiB" 2**15, "512 KiB" 2**19, "8 MiB" 2**23)
set key top left
set grid
plot "< grep copies waits-off.txt" using 2:3 with linespoints title "one wait at the end (mode off)", \
     "< grep copies waits-on.txt" using 2:3 with linespoints title "a wait after each (mode on)"
