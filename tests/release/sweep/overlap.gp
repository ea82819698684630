# Written by planted. To redraw, in this folder: gnuplot overlap.gp
set encoding utf8
set terminal svg size 760,460 dynamic noenhanced rounded font "Arial,14" background "white"
set datafile separator comma
set border 3 linecolor "#555555"
set tics out nomirror scale 0.5 textcolor "#333333"
set format xy "%g"
set xtics offset 0,0.35
set ytics offset 0.4,0
set xlabel offset 0,0.8
set ylabel offset 0.6,0
set clip two
set errorbars 0.6
set pointintervalbox 0.01
set key below height 0.9 Left reverse samplen 1.6 font ",13"
set grid back linetype 1 linecolor "#ececec"
set xlabel "rho"
set xrange [9.750000000000e-02:2.025000000000e-01]
set ylabel "overlap"
set yrange [-6.000000000000e-02:1.060000000000e+00]
set xtics 0.01
data = "overlap.csv"
set output "overlap.svg"
plot data skip 1 every ::0::12 using 1:2 with lines linecolor "#222222" linewidth 1.8 title "theory", \
     data skip 1 every ::13::14 using 1:2:3 with yerrorbars pointtype -1 linecolor "#0072b2" notitle, \
     data skip 1 every ::13::14 using 1:2 with linespoints linewidth 1.3 pointtype 7 pointsize 0.55 linecolor "#0072b2" title "exact", \
     data skip 1 every ::15::16 using 1:2:3 with yerrorbars pointtype -1 linecolor "#d55e00" notitle, \
     data skip 1 every ::15::16 using 1:2 with linespoints linewidth 1.3 pointtype 5 pointsize 0.55 linecolor "#d55e00" title "heat-bath", \
     data skip 1 every ::17::18 using 1:2 with points pointtype 2 pointsize 1.3 linewidth 1.6 linecolor "#222222" title "failed or not converged"
