"""English words, for pages that are generated without a corpus."""

# The commonest come first.
_GRAMMAR = """
the of and to in a for is that on by with as or be are at from this an not which it was shall has have
any its we were will may such all other our their been these each under than can if more also between
when into no where only both after within during over through must would there those should before
"""
_CONTENT = """
ability access account accuracy action activity addition address adjusted administration agency agreement
amount analysis annual appendix applicable application applied approach approval area article assessment
assets associated assumed audit authority available average balance bank based basis behaviour benefit
board body boundary budget building business calculated capacity capital case cash cell central certain
change chapter charge child city claim class clinical code command commercial commission committee common
community company compared complete compliance component condition conduct consider consolidated constant
construction contract control corporate cost council country court credit current customer data date day
debt decision decrease defined delivery demand density department described design detail determined
development device different direct director display distribution document due duty early economic
education effect effective element employee end energy environment equal equation equipment equity error
established estimate evaluation event evidence example exchange expected expense experience facility factor
fair field file final financial first fixed flow following force foreign form framework free function fund
further future general given global goods government group growth health held high human impact important
included income increase independent index individual industry information initial input insurance interest
internal international investment issue item key known land large law layer lease legal length level
liability limited line linear list loan local long loss low made main maintenance management market mass
material maximum mean measure member message method model month national natural necessary net network new
normal note notice number object obligation observed obtained office open operating option order output
overall paid parameter part particular party patient payment people performance period person phase place
plan point policy population position possible potential power practice present pressure previous price
primary principal problem procedure process product profit program project property proposed protection
provided provision public purpose quality quarter range rate ratio reason received record reduced reference
region regulation related relevant report request required research resource respect response result
return revenue review right risk role rule safety sale sample scale school scope second section security
select series service set share shown signal significant similar single site size small social software
solution source space special specific staff standard state statement step stock strategy structure study
subject supply support surface system target tax technical temperature tender term test theory third three
time total trade training transfer treatment two type unit use used user value variable various version
volume water weight work world written year
"""
GRAMMAR_WORDS = _GRAMMAR.split()
CONTENT_WORDS = _CONTENT.split()
