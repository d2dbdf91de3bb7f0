; A proof exported by drotheory, format 1.
; hoeffding: every answer must be unsat.
; The steps by derivatives or enclosures are left out.
; A name such as x0_x1 is a product, which is taken for an unknown of its own.
(set-logic QF_NRA)
(push 1)
(declare-const x0 Real)
(declare-const x1 Real)
(declare-const x2 Real)
(assert (>= (* 1.0 x0) 0.0))
(assert (<= (+ (* 1.0 x0) (- 1.0)) 0.0))
(assert (> (* 1.0 x2) 0.0))
(assert (<= (+ (* 1.0 x1) (* (- 1.0) x2) 1.0) 0.0))
(assert (>= (+ (* 1.0 x1 x2) (* (- 1.0) x2) 1.0) 0.0))
(assert (<= (+ (* 1.0 x0 x2) (* (- 1.0) x0) 1.0) 0.0))
(check-sat)
(pop 1)
